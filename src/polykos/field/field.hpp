#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <type_traits>

#include <polykos/array/array.hpp>
#include <polykos/exchange/exchange.hpp>
#include <polykos/field/detail/declaration.hpp>
#include <polykos/field/detail/field_traits.hpp>
#include <polykos/field/field_options.hpp>
#include <polykos/runtime/default_group.hpp>

namespace pk {

/// What a Kokkos View becomes, with the same template arguments: a handle that the host owns and a
/// kernel captures. Its rows, the indices of its first dimension, are spread over a group. A kernel
/// reaches the rows of its device and their halos. With `const` elements it only reads them, and
/// with `Kokkos::Atomic` it only adds to them, as `scatter_add` does. With `Along{0, 1}` or
/// `Along{0, 1, 2}` it is split into boxes, as an Array is; it then takes a Halo but no AutoHalo.
template <class Data, class... Properties>
class Field : public detail::FieldTraits<Data, Properties...>::Access {
  using Traits = detail::FieldTraits<Data, Properties...>;
  using Base = typename Traits::Access;
  static_assert(detail::is_valid_element<std::remove_const_t<typename Traits::Element>>());

 public:
  // NOLINTBEGIN(readability-identifier-naming): these are Kokkos's names.
  ///@{
  /// As in a Kokkos View.
  using data_type = Data;
  using value_type = typename Traits::Element;
  using non_const_value_type = std::remove_const_t<value_type>;
  using const_value_type = const value_type;
  using non_const_data_type = typename detail::WithoutConst<Data>::type;
  using const_data_type = typename detail::WithConst<Data>::type;
  using reference_type = typename Base::reference;
  using size_type = std::size_t;
  using execution_space = ExecutionSpace;
  using memory_space = MemorySpace;
  using device_type = Kokkos::Device<ExecutionSpace, MemorySpace>;
  using const_type = Field<const_data_type, typename Traits::Order>;
  using non_const_type = Field<non_const_data_type, typename Traits::Order>;
  ///@}
  ///@{
  /// A plain Kokkos View on the host.
  using host_mirror_type =
      Kokkos::View<non_const_data_type, typename Traits::Order, Kokkos::HostSpace>;
  using HostMirror = host_mirror_type;
  ///@}
  // NOLINTEND(readability-identifier-naming)
  /// What the library reads from its template arguments.
  using FieldTraits = Traits;
  /// The number of dimensions, as `rank` or `rank()`.
  static constexpr detail::RankConstant<Traits::rank> rank{};

  Field() = default;
  ///@{
  /// Copies share the elements.
  POLYKOS_FUNCTION Field(const Field& other) : Base(other), owner_(other.owner_) {
    follow_rows(other.owner_);
  }
  Field& operator=(const Field&) = default;
  ///@}

  /// Zero-filled. The label is text, or comes from `Kokkos::view_alloc`. The extents follow it, and
  /// then any of a Group, Halo, AutoHalo, Along, Table, Flat, Blocks and `like(field)`. A field
  /// whose extents are all fixed is a table.
  template <detail::FieldLabel Label, class... Arguments>
  explicit Field(const Label& label, const Arguments&... arguments)
      : Field(allocate(detail::label_of(label), arguments...)) {}

  /// The same elements, as `const` or with other properties.
  template <detail::PlainSourceFor<Traits> Other>
  POLYKOS_FUNCTION Field(const Other& other) : Base(other), owner_(other.owner_) {
    follow_rows(other.owner_);
  }
  /// To or from `Kokkos::Atomic`, on the host.
  template <detail::AtomicSourceFor<Traits> Other>
  Field(const Other& other) : Field(other.owner_) {}

  // Kokkos's other constructors get one message each.
  template <class Element, class... Extent>
  POLYKOS_FUNCTION Field(Element* /*memory*/,
                         Extent... /*extents*/) requires(!detail::FieldLabel<Element*>) {
    static_assert(
        sizeof(Element) == 0,
        "a field owns its memory; a View of scratch or of a pointer stays a Kokkos::View");
  }
  template <class Whole, detail::Cut... Cuts>
  POLYKOS_FUNCTION Field(const Subview<Whole, Cuts...>& /*part*/) {
    static_assert(sizeof(Whole) == 0, "a subview of a field is not a field; keep it in `auto`");
  }

  /// On the host: whether they share their elements.
  friend bool operator==(const Field& one, const Field& other) {
    return one.owner_.get() == other.owner_.get();
  }

  /// The element of a field with one dimension.
  POLYKOS_FUNCTION reference_type operator[](Index index) const { return (*this)(index); }

  /// The whole field's, not this device's.
  POLYKOS_FUNCTION size_type extent(int dimension) const {
#if !POLYKOS_ON_GPU
    if (is_allocated() && dimension == state().shape.split && Traits::rank > 0) {
      return state().present_shape().rows();
    }
#endif
    return Base::extent(dimension);
  }
  /// The same as an `int`.
  POLYKOS_FUNCTION int extent_int(int dimension = 0) const {
    return static_cast<int>(extent(dimension));
  }
  ///@{
  /// The number of elements on all devices together.
  POLYKOS_FUNCTION size_type size() const {
    size_type items = 1;
    for (int dimension = 0; dimension < Traits::rank; ++dimension) items *= extent(dimension);
    return items;
  }
  POLYKOS_FUNCTION size_type span() const { return size(); }
  ///@}
  /// On the host.
  bool is_allocated() const { return owner_.get() != nullptr; }

  /// On the host: its label, or "" if it has no elements.
  std::string label() const { return is_allocated() ? state().resource().name() : ""; }
  /// On the host: the devices that hold it.
  const Group& group() const { return state().resource().group(); }

  /// The same elements as an Array, for files, checkpoints and the other exchanges. Throws
  /// UsageError for a table.
  auto array() const {
    using Same = Array<non_const_value_type, Traits::rank, typename Traits::Layout>;
    return detail::Internals::make<Same>(detail::require_split(state(), "array()"));
  }

 private:
  template <class, class...>
  friend class Field;
  friend detail::FieldInternals;

  explicit Field(const detail::FieldOwner& owner) : Base(owner.required()), owner_(owner) {}

  detail::FieldState& state() const { return owner_.required(); }

  /// Calls such as `remove_if` change the rows behind every handle.
  POLYKOS_FUNCTION void follow_rows([[maybe_unused]] const detail::FieldOwner& source) {
#if !POLYKOS_ON_GPU
    if (source.get() == nullptr || !source.get()->array) return;
    const detail::ArrayShape& now = source.get()->array->shape();
    this->set_extent(now.split, now.rows());
#endif
  }

  template <class... Arguments>
  static detail::FieldOwner allocate(const std::string& label, const Arguments&... arguments) {
    constexpr int given = (0 + ... + (detail::is_extent<Arguments> ? 1 : 0));
    static_assert(given == Traits::free_rank || given == Traits::rank,
                  "a field takes its label, one extent for each * of its type, and then options "
                  "such as pk::Halo{width}");
    detail::Declaration declaration;
    (declaration.take(arguments), ...);
    return declaration.allocate<Traits>(label);
  }

  detail::FieldOwner owner_;
};

/// An option for a new field: it is cut at the same rows as `model`. Fields are cut alike by
/// themselves if their sizes are near enough to tell.
template <class Data, class... Properties>
detail::Like like(const Field<Data, Properties...>& model) {
  return {model.group(),
          detail::require_split(detail::state_of_field(model), "like")->decomposition()};
}

/// Brings the halos of these fields up to date.
template <class Data, class... Properties, class... More>
void exchange_halo(const Field<Data, Properties...>& field, const More&... more) {
  detail::exchange_halo(detail::state_of_field(field));
  (exchange_halo(more), ...);
}

/// As for a view. On the host, `deep_copy` takes it too.
template <class Data, class... Properties, class... Slices>
POLYKOS_FUNCTION auto subview(const Field<Data, Properties...>& field, Slices... slices) {
  static_assert(sizeof...(Slices) == detail::FieldTraits<Data, Properties...>::rank,
                "subview takes one slice for each dimension");
  return Subview<Field<Data, Properties...>, detail::cut_of<Slices>...>(field, slices...);
}

}  // namespace pk
