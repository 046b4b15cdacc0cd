#pragma once

#include <type_traits>

#include <polykos/array/detail/shaped.hpp>
#include <polykos/backend/detail/load.hpp>
#include <polykos/runtime/group.hpp>

namespace pk {
namespace detail {

template <class Plain, class T, int Rank>
concept KokkosViewOf =
    std::is_same_v<typename Plain::non_const_value_type, std::remove_const_t<T>> &&
    static_cast<int>(Plain::traits::rank) == Rank;

/// What a read view returns. A struct is const, or a write to this copy would compile and be lost.
template <class T>
using Loaded = std::conditional_t<std::is_scalar_v<T>, std::remove_const_t<T>, const T>;

/// Defined where Kokkos is known.
template <class Plain>
struct KokkosConversion;

}  // namespace detail

/// What a kernel captures, by value, to reach an array, a table or a scalar with global indices.
/// It owns nothing, and works only inside a kernel. `View<const T>` only reads, and returns values.
template <class T, int Rank = 1, class Layout = LayoutRight>
class View : public detail::Shaped<Rank, Layout> {
  using Base = detail::Shaped<Rank, Layout>;

 protected:
  using Point = typename Base::Point;

 public:
  ///@{
  /// As in a Kokkos View.
  using value_type = T;
  using non_const_value_type = std::remove_const_t<T>;
  ///@}
  /// What indexing gives: a reference or, where it only reads, a value.
  using reference = std::conditional_t<std::is_const_v<T>, detail::Loaded<T>, T&>;

  View() = default;
  View& operator=(const View&) = default;
  POLYKOS_FUNCTION View(const View& other)
      : Base(other), state_(other.state_), strides_(other.strides_) {
#if !POLYKOS_ON_GPU
    if constexpr (Rank > 1) {
      if (state_.spec.is_box()) {
        detail::Binder::offer_box(strides_.at, this->sides_);
      } else {
        strides_ = this->shard_strides(state_);
      }
    }
#endif
  }

  /// The element with these global indices, one for each dimension.
  template <class... Indices>
  POLYKOS_FUNCTION reference operator()(Indices... indices) const {
    static_assert(sizeof...(Indices) == Rank, "a view takes one index for each dimension");
    Point point;
    if constexpr (sizeof...(Indices) == Rank) point = {{static_cast<Index>(indices)...}};
#if POLYKOS_CHECKS_INDICES
    if (const Index row = point.along(state_.spec.split);
        row < state_.rows.begin || row >= state_.rows.end) {
      return *static_cast<T*>(state_.reject(detail::IndexReport::row, row, state_.rows));
    }
    if (void* sink = this->check_columns(state_, point)) return *static_cast<T*>(sink);
#endif
    T* origin = reinterpret_cast<T*>(state_.origin);
    if constexpr (std::is_const_v<T>) {
      return detail::load_element(origin, Base::offset(point, strides_));
    } else {
      return origin[Base::offset(point, strides_)];
    }
  }

  /// The elements from one index to the next in this device's memory. Only a kernel can know.
  POLYKOS_FUNCTION Index stride(int dimension = 0) const {
    return Rank > 1 && dimension >= 0 && dimension < Rank ? strides_.at[dimension] : 1;
  }

  /// Lets a kernel pass it to a function that takes a Kokkos View, as `as_kokkos` would.
  template <detail::KokkosViewOf<T, Rank> Plain>
  POLYKOS_FUNCTION operator Plain() const {
    return detail::KokkosConversion<Plain>::from(*this);
  }

 protected:
  friend detail::Internals;

  /// The same elements under another type.
  template <class Other, class OtherLayout>
  POLYKOS_FUNCTION View(const View<Other, Rank, OtherLayout>& other, detail::Mode mode)
      : Base(other), state_(detail::Internals::state(other)) {
    state_.spec.mode = mode;
    for (int dimension = 0; dimension < Rank; ++dimension) {
      strides_.at[dimension] = other.stride(dimension);
    }
  }

  View(std::uint64_t resource, detail::Mode mode, const detail::Extents& extents, int split = 0)
      : Base(extents), state_({resource, 0, mode, false, static_cast<std::int8_t>(split)}) {}
  View(std::uint64_t resource, detail::Mode mode, const detail::ArrayShape& shape)
      : View(resource, mode, shape.extents, shape.split) {
    state_.spec.second = static_cast<std::int8_t>(shape.second);
    state_.spec.third = static_cast<std::int8_t>(shape.third);
  }

  // NOLINTBEGIN(readability-identifier-naming): only a field's view shares them.
  detail::SelfBinding state_;
  Point strides_;
  // NOLINTEND(readability-identifier-naming)
};

/// The view of an `ArrayOf`, such as `ViewOf<const double**[4], LayoutLeft>`.
template <class Data, class Layout = LayoutRight>
using ViewOf =
    View<typename detail::DataType<Data, Layout>::Element, detail::DataType<Data, Layout>::rank,
         typename detail::DataType<Data, Layout>::Layout>;

namespace detail {

template <class T>
constexpr bool is_valid_element() {
  static_assert(std::is_trivially_copyable_v<T> && !std::is_const_v<T>,
                "elements are copied between devices as bytes, so they must be trivially copyable "
                "and not const");
  static_assert(alignof(T) <= 64, "an element may have an alignment of at most 64");
  static_assert(sizeof(T) <= max_element_size, "an element may have at most 1024 bytes");
  return true;
}

/// Gives a handle that is indexed like a view one message instead of a page.
template <class T>
struct NotIndexable {
  template <class... Indices>
  POLYKOS_FUNCTION T& operator()(Indices...) const {
    static_assert(sizeof(T) == 0,
                  "an array or a table has no elements to index; capture its read(), write() or "
                  "read_write() in a kernel, or copy it to the host with pk::to_vector");
    return *static_cast<T*>(nullptr);
  }
};

}  // namespace detail
}  // namespace pk
