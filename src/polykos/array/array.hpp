#pragma once

#include <algorithm>
#include <concepts>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>

#include <polykos/array/detail/array_state.hpp>
#include <polykos/array/range.hpp>
#include <polykos/array/scatter_view.hpp>
#include <polykos/array/split.hpp>
#include <polykos/array/view.hpp>

namespace pk {

/// The rows [begin, end) of an array.
struct Rows {
  /// The first.
  Index begin = 0;
  /// The one after the last.
  Index end = 0;
  /// How many there are.
  Index size() const { return end - begin; }
};

/// An array whose rows are spread over a group. A row is one index of the split dimension, which is
/// the first unless `Along` names another. If it names two or three, each device owns a box, and a
/// kernel's range has those dimensions too. Boxes take `parallel_for`, `scatter_add` into tables,
/// `parallel_reduce` into scalars, `for_each_device`, `stencil_steps`, halos, copies and files; the
/// other calls throw UsageError. Like a Kokkos View it is a handle: copies share the
/// elements. Kernels capture its views, never itself.
template <class T, int Rank = 1, class Layout = LayoutRight>
class Array : public detail::NotIndexable<T> {
  static_assert(detail::is_valid_element<T>());
  static_assert(!std::is_pointer_v<T> && !std::is_array_v<T>,
                "the rank is a number: Kokkos's View<double**> is pk::Array<double, 2>, or "
                "pk::ArrayOf<double**>");
  static constexpr int fixed_count = detail::LayoutTraits<Layout>::fixed_count;
  static_assert(Rank <= 0 || fixed_count < Rank,
                "an array needs an extent that is not fixed, to be split along; a small table is a "
                "pk::Replicated");

 public:
  /// The type of an element.
  using value_type = T;
  /// The number of dimensions.
  static constexpr int rank = Rank;

  /// All its extents or, as in Kokkos, those that are not fixed.
  struct Dimensions : Shape<Rank> {
    /// From a shape, or from the extents.
    Dimensions(const Shape<Rank>& all) : Shape<Rank>(all) {}
    template <std::integral... Extent>
    Dimensions(Extent... first) requires(sizeof...(Extent) == Rank ||
                                         sizeof...(Extent) == Rank - fixed_count)
        : Shape<Rank>(std::array<Index, Rank>{static_cast<Index>(first)...}) {
      for (int dimension = sizeof...(Extent); dimension < Rank; ++dimension) {
        this->extents[dimension] =
            detail::LayoutTraits<Layout>::fixed_extent(dimension - (Rank - fixed_count));
      }
    }
  };
  /// What the constructors take, in braces.
  using Extents = std::conditional_t<fixed_count == 0, Shape<Rank>, Dimensions>;

  Array() = default;

  /// Zero-filled, and split by the group's balance. Throws MemoryError if it does not fit.
  Array(const Group& group, const std::string& name, const Extents& shape, Halo halo = {},
        Along along = {})
      : Array(group, name, detail::padded(shape), halo, along, std::nullopt) {}
  template <std::same_as<Along> SplitAlong>
  Array(const Group& group, const std::string& name, const Extents& shape, SplitAlong along)
      : Array(group, name, shape, {}, along) {}

  /// Zero-filled, with the rows of `split`.
  Array(const Split& split, const std::string& name, Halo halo = {}) requires(Rank == 1)
      : Array(split.group(), name, {split.size()}, halo, {}, detail::Internals::state(split)) {}
  Array(const Split& split, const std::string& name, const Extents& shape, Halo halo = {},
        Along along = {}) requires(Rank > 1)
      : Array(split.group(), name, detail::padded(shape), halo, along,
              detail::Internals::state(split)) {}

  // Kokkos's spellings get one message each.
  template <std::integral First, std::integral Second, class... Rest>
  Array(const Group& /*group*/, const std::string& /*name*/, First /*rows*/, Second /*columns*/,
        const Rest&... /*rest*/) {
    static_assert(sizeof(First) == 0,
                  "an array takes its extents in braces, and then its halo: "
                  "pk::Array<double, 2>(group, name, {rows, columns}, pk::Halo{width})");
  }
  template <std::integral First, class... Rest>
  Array(const std::string& /*name*/, First /*rows*/, const Rest&... /*rest*/) {
    static_assert(
        sizeof(First) == 0,
        "an array takes its devices first: pk::Array<double>(runtime.devices(), name, n)");
  }

  /// The devices that hold it.
  const Group& group() const { return state().group(); }
  /// What messages, traces and files call it.
  const std::string& name() const { return state().name(); }
  /// As in Kokkos, it is 1 past the last dimension.
  Index extent(int dimension = 0) const {
    if (dimension >= Rank) return 1;
    return state().extents()[detail::require_dimension(dimension, Rank, "an array")];
  }
  /// The number of elements on all devices together.
  Index size() const { return state().size(); }
  /// Its halo, whose `ends` are those of the rows.
  Halo halo() const { return state().halo(); }

  /// All its extents.
  Shape<Rank> shape() const {
    std::array<Index, Rank> extents{};
    std::copy_n(state().extents().begin(), Rank, extents.begin());
    return Shape<Rank>(extents);
  }

  /// The rows that a device owns.
  Rows rows_on(DeviceId device) const { return indices_on(device, state().shape().split); }
  /// The indices that a device owns in any dimension.
  Rows indices_on(DeviceId device, int dimension) const {
    group().info(device);
    const detail::Interval own =
        state().box_on(device).along[detail::require_dimension(dimension, Rank, "an array")];
    return {own.begin, own.end};
  }

  /// How its rows are shared out now. Throws UsageError for boxes.
  Split split() const { return detail::Internals::make<Split>(group(), state().partition()); }

  /// The dimensions that are split and, for boxes, the grid that they lie on.
  Along along() const {
    const detail::ArrayShape& declared = state().shape();
    Along result{declared.split, declared.second, declared.third};
    for (int axis = 0; declared.is_boxes() && axis < declared.axes(); ++axis) {
      result.grid[axis] = state().decomposition().axis(axis).devices();
    }
    return result;
  }

  /// All its indices.
  Range<Rank> range() const { return Range<Rank>(group(), shape()).along(state().shape().split); }
  /// The range without a margin as wide as the halo, or of 1 if there is none.
  Range<Rank> interior() const { return range().interior(std::max<Index>(halo().width, 1)); }

  ///@{
  /// A view for a kernel to capture. An iteration may use only its own row or, in a box, its own
  /// index of each split dimension.
  View<const T, Rank, Layout> read() const { return view<const T>(detail::Mode::read); }
  View<T, Rank, Layout> write() const { return view<T>(detail::Mode::write); }
  View<T, Rank, Layout> read_write() const { return view<T>(detail::Mode::read_write); }
  ///@}

  /// Also reaches the rows within the halo's width. Call `exchange_halo` after each change.
  View<const T, Rank, Layout> read_with_halo() const {
    return view<const T>(detail::Mode::read_with_halo);
  }
  /// Reaches every row. Call `all_gather` after each change.
  View<const T, Rank, Layout> read_all() const { return view<const T>(detail::Mode::read_all); }

  /// For `scatter_add`, to the rows that the iteration's device owns or has in its halos.
  ScatterView<T, Rank, Layout> add() const { return adder(detail::Mode::add); }
  /// For `scatter_add`, to any row. Every device then keeps sums for the whole array.
  ScatterView<T, Rank, Layout> add_anywhere() const { return adder(detail::Mode::add_anywhere); }

 private:
  friend detail::Internals;
  Array(const Group& group, const std::string& name, const detail::Extents& extents, Halo halo,
        Along along, const std::optional<detail::Partition>& partition)
      : state_(detail::declared_array(group, name,
                                      detail::declared_shape<Rank, Layout>(name, extents, along),
                                      Index{sizeof(T)}, halo, along, partition)) {}
  explicit Array(std::shared_ptr<detail::ArrayState> shared) : state_(std::move(shared)) {}

  detail::ArrayState& state() const { return detail::require_state(state_); }

  template <class Element>
  View<Element, Rank, Layout> view(detail::Mode mode) const {
    return detail::Internals::make<View<Element, Rank, Layout>>(state().id(), mode,
                                                                state().shape());
  }

  ScatterView<T, Rank, Layout> adder(detail::Mode mode) const {
    return detail::Internals::make<ScatterView<T, Rank, Layout>>(state().id(), mode,
                                                                 state().shape());
  }

  detail::Handle<detail::ArrayState> state_;
};

/// An array spelled as a Kokkos View is, such as `ArrayOf<double**[4], LayoutLeft>`.
template <class Data, class Layout = LayoutRight>
using ArrayOf =
    Array<typename detail::DataType<Data, Layout>::Element, detail::DataType<Data, Layout>::rank,
          typename detail::DataType<Data, Layout>::Layout>;

/// A new array of zeros with the shape, layout, halo and split of `model`.
template <class T, class U, int Rank, class Layout>
Array<T, Rank, Layout> zeros_like(const Array<U, Rank, Layout>& model, const std::string& name) {
  const detail::ArrayState& state = detail::state_of(model);
  return detail::Internals::make<Array<T, Rank, Layout>>(std::make_shared<detail::ArrayState>(
      state.group(), name, state.shape(), Index{sizeof(T)}, state.halo(), state.decomposition()));
}

}  // namespace pk
