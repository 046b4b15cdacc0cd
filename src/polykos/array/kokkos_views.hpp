#pragma once

#include <type_traits>
#include <utility>

#include <polykos/array/array.hpp>
#include <polykos/array/view.hpp>
#include <polykos/backend/execution_space.hpp>

// What lets kernel bodies that were written for Kokkos Views use ours.
namespace pk {
namespace detail {

template <class T, int Rank>
struct PointerChain {
  using type = typename PointerChain<T, Rank - 1>::type*;
};
template <class T>
struct PointerChain<T, 0> {
  using type = T;
};

template <class T, int Rank, class Layout = Kokkos::LayoutRight, class Memory = MemorySpace>
using PlainView =
    Kokkos::View<typename PointerChain<T, Rank>::type, Layout, Memory, Kokkos::MemoryUnmanaged>;

template <class Slice>
concept IndexPair = requires(Slice slice) {
  slice.first + slice.second;
};

/// The library's door to what a subview is part of.
struct SubviewInternals {
  template <class Part>
  static const auto& whole(const Part& part) {
    return part.whole_;
  }
  /// The same part of a Kokkos View.
  template <class Part, class Plain>
  static auto cut(const Part& part, const Plain& all) {
    return part.cut_from(all, std::make_index_sequence<Part::whole_rank>{});
  }
};

enum class Cut { index, part, all };

template <class Slice>
inline constexpr Cut cut_of = IndexPair<Slice>                      ? Cut::part
                              : std::is_convertible_v<Slice, Index> ? Cut::index
                                                                    : Cut::all;

template <class T, int Rank, class Layout>
POLYKOS_FUNCTION T* bound_origin(const View<T, Rank, Layout>& view) {
  const SelfBinding& binding = Internals::state(view);
  if (binding.origin == nullptr) binding.reject(IndexReport::row, 0, {});
  binding.require_unmasked();
  return reinterpret_cast<T*>(binding.origin);
}

/// Whether its shards have no gaps, on any number of devices.
template <class T, int Rank, class Layout>
POLYKOS_FUNCTION bool is_gapless(const View<T, Rank, Layout>& view) {
  bool has_one_plane = !Internals::state(view).spec.is_box();
  const auto split = Internals::state(view).spec.split;
  POLYKOS_UNROLL(6)
  for (int dimension = 0; dimension < Rank; ++dimension) {
    const bool is_slower = LayoutTraits<Layout>::is_left ? dimension > split : dimension < split;
    if (is_slower && view.extent(dimension) > 1) has_one_plane = false;
  }
  return has_one_plane;
}

/// A view's layout in Kokkos's terms.
template <class Wanted, class T, int Rank, class Layout>
POLYKOS_FUNCTION Wanted kokkos_layout(const View<T, Rank, Layout>& view) {
  Wanted layout;
  POLYKOS_UNROLL(6)
  for (int dimension = 0; dimension < Rank; ++dimension) {
    layout.dimension[dimension] = view.extent(dimension);
    if constexpr (std::is_same_v<Wanted, Kokkos::LayoutStride>) {
      layout.stride[dimension] = view.stride(dimension);
    }
  }
  return layout;
}

template <class Wanted, class T, int Rank, class Layout>
POLYKOS_FUNCTION PlainView<T, Rank, Wanted> plain_view(const View<T, Rank, Layout>& view) {
  T* origin = bound_origin(view);
  Internals::state(view).note_unchecked_use();
  if (!std::is_same_v<Wanted, Kokkos::LayoutStride> && !is_gapless(view)) {
    Internals::state(view).refuse_strides();
  }
  return PlainView<T, Rank, Wanted>(origin, kokkos_layout<Wanted>(view));
}

}  // namespace detail

/// Inside a kernel, an unmanaged Kokkos View of the same elements, with the same global indices.
/// It reaches the same rows, but checks nothing. For LayoutLeft it has Kokkos::LayoutStride. For
/// LayoutRight it has that layout, so the array must be split along its first dimension.
template <class T, int Rank, class Layout>
POLYKOS_FUNCTION auto as_kokkos(const View<T, Rank, Layout>& view) {
  constexpr bool is_left = detail::LayoutTraits<Layout>::is_left && Rank > 1;
  return detail::plain_view<std::conditional_t<is_left, Kokkos::LayoutStride, LayoutRight>>(view);
}

/// Part of a view, from `subview`. It reaches the rows that the whole view reaches.
template <class Whole, detail::Cut... Cuts>
class Subview {
  static constexpr int whole_rank = sizeof...(Cuts);

 public:
  ///@{
  /// As in a Kokkos View.
  using value_type = typename Whole::value_type;
  using non_const_value_type = std::remove_const_t<value_type>;
  static constexpr int rank = (0 + ... + (Cuts != detail::Cut::index ? 1 : 0));
  ///@}

  Subview() = default;

  /// What `subview` calls.
  template <class... Slices>
  POLYKOS_FUNCTION explicit Subview(const Whole& whole, Slices... slices) : whole_(whole) {
    int dimension = 0;
    int kept = 0;
    (take(slices, dimension++, kept), ...);
  }

  /// The element of a part with one dimension.
  POLYKOS_FUNCTION typename Whole::reference operator[](Index index) const {
    return (*this)(index);
  }

  ///@{
  /// The part's own extent. It is 1 past the last dimension.
  POLYKOS_FUNCTION Index extent(int dimension = 0) const {
    return dimension >= 0 && dimension < rank ? extents_[dimension] : 1;
  }
  POLYKOS_FUNCTION int extent_int(int dimension = 0) const {
    return static_cast<int>(extent(dimension));
  }
  ///@}

  /// The number of its elements.
  POLYKOS_FUNCTION Index size() const {
    Index items = 1;
    for (int dimension = 0; dimension < rank; ++dimension) items *= extents_[dimension];
    return items;
  }

  /// The element with these indices, which count from the part's corner.
  template <class... Indices>
  POLYKOS_FUNCTION typename Whole::reference operator()(Indices... indices) const {
    static_assert(sizeof...(Indices) == rank, "a view takes one index for each dimension");
    const Index given[] = {static_cast<Index>(indices)..., 0};
    int dimension = 0;
    int kept = 0;
    const Index at[] = {
        (first_[dimension++] + (Cuts != detail::Cut::index ? given[kept++] : 0))...};
    return element(at, std::make_index_sequence<whole_rank>{});
  }

  /// Lets a kernel pass it to a function that takes a Kokkos View.
  template <detail::KokkosViewOf<value_type, rank> Plain>
  POLYKOS_FUNCTION operator Plain() const {
    return detail::KokkosConversion<Plain>::from(*this);
  }

  /// What `Kokkos::subview` would give for `as_kokkos` of the whole view.
  POLYKOS_FUNCTION auto plain() const {
    return cut_from(as_kokkos(whole_), std::make_index_sequence<whole_rank>{});
  }
  /// The same with Kokkos::LayoutStride, which suits any split.
  POLYKOS_FUNCTION auto strided() const {
    return cut_from(detail::plain_view<Kokkos::LayoutStride>(whole_),
                    std::make_index_sequence<whole_rank>{});
  }

 private:
  friend detail::SubviewInternals;

  template <class Slice>
  POLYKOS_FUNCTION void take(const Slice& slice, int dimension, int& kept) {
    if constexpr (detail::cut_of<Slice> == detail::Cut::index) {
      first_[dimension] = static_cast<Index>(slice);
    } else if constexpr (detail::cut_of<Slice> == detail::Cut::part) {
      first_[dimension] = static_cast<Index>(slice.first);
      end_[dimension] = static_cast<Index>(slice.second);
      extents_[kept++] = end_[dimension] - first_[dimension];
    } else {
      extents_[kept++] = whole_.extent(dimension);
    }
  }

  template <std::size_t... Dimension>
  POLYKOS_FUNCTION typename Whole::reference element(
      const Index* at, std::index_sequence<Dimension...> /*dimensions*/) const {
    return whole_(at[Dimension]...);
  }

  template <detail::Cut How>
  POLYKOS_FUNCTION auto slice(std::size_t dimension) const {
    if constexpr (How == detail::Cut::index) {
      return first_[dimension];
    } else if constexpr (How == detail::Cut::part) {
      return Kokkos::pair<Index, Index>(first_[dimension], end_[dimension]);
    } else {
      return std::remove_const_t<decltype(Kokkos::ALL)>{};
    }
  }

  template <class Plain, std::size_t... Dimension>
  POLYKOS_FUNCTION auto cut_from(const Plain& all,
                                 std::index_sequence<Dimension...> /*dimensions*/) const {
    return Kokkos::subview(all, slice<Cuts>(Dimension)...);
  }

  Whole whole_;
  Index first_[whole_rank] = {};
  Index end_[whole_rank] = {};
  Index extents_[whole_rank] = {};
};

template <class Whole, detail::Cut... Cuts>
POLYKOS_FUNCTION auto as_kokkos(const Subview<Whole, Cuts...>& view) {
  return view.plain();
}

/// Each slice is an index, a pair or `Kokkos::ALL`. It works in a kernel, and on the host for a
/// kernel to capture.
template <class T, int Rank, class Layout, class... Slices>
POLYKOS_FUNCTION auto subview(const View<T, Rank, Layout>& view, Slices... slices) {
  static_assert(sizeof...(Slices) == Rank, "subview takes one slice for each dimension");
  return Subview<View<T, Rank, Layout>, detail::cut_of<Slices>...>(view, slices...);
}

/// In a kernel only. It gives a Kokkos View.
template <class Whole, detail::Cut... Cuts, class... Slices>
POLYKOS_FUNCTION auto subview(const Subview<Whole, Cuts...>& view, Slices... slices) {
  return Kokkos::subview(view.plain(), slices...);
}

template <class T, int Rank, class Layout, class... Slices>
auto subview(const Array<T, Rank, Layout>& array, Slices... slices) {
  static_assert(sizeof(T) == 0,
                "an array has no subviews; take one of its read() or write(), or use a pk::Field");
  return subview(array.read(), slices...);
}

namespace detail {

template <class Plain>
struct KokkosConversion {
  template <class Ours>
  POLYKOS_FUNCTION static Plain from(const Ours& view) {
    using Wanted = typename Plain::array_layout;
    using Given = typename decltype(as_kokkos(view))::array_layout;
    constexpr bool is_whole = std::is_base_of_v<AnyView, Ours>;
    constexpr bool is_strided = std::is_same_v<Wanted, Kokkos::LayoutStride>;
    constexpr bool keeps_const =
        std::is_const_v<typename Plain::value_type> || !std::is_const_v<typename Ours::value_type>;
    constexpr bool is_own = requires {
      requires std::is_same_v<Wanted, typename Ours::array_layout>;
    };
    constexpr bool fits = is_strided || is_own || std::is_same_v<Wanted, Given> ||
                          (Ours::rank <= 1 && !std::is_same_v<Given, Kokkos::LayoutStride>);
    static_assert(keeps_const, "a read view can only become a Kokkos View of const elements");
    static_assert(fits,
                  "Polykos arrays are in C order unless they have LayoutLeft; give the Kokkos View "
                  "parameter the array's layout, or Kokkos::LayoutStride for a column");
    if constexpr (!keeps_const || !fits) {
      return {};
    } else if constexpr (is_whole && Ours::rank > 1) {
      return plain_view<Wanted>(view);
    } else if constexpr (is_strided && !is_whole) {
      return view.strided();
    } else {
      return as_kokkos(view);
    }
  }
};

}  // namespace detail
}  // namespace pk

// It comes last, since it names what is above.
#include <polykos/array/detail/kokkos_overloads.hpp>
