#pragma once

#include <type_traits>

#include <polykos/array/scatter_view.hpp>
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

enum class Cut { index, part, all };

template <class Slice>
inline constexpr Cut cut_of = IndexPair<Slice>                      ? Cut::part
                              : std::is_convertible_v<Slice, Index> ? Cut::index
                                                                    : Cut::all;

}  // namespace detail

/// Inside a kernel, an unmanaged Kokkos View of the same elements, with the same global indices.
/// It reaches the same rows, but checks nothing.
template <class T, int Rank>
POLYKOS_FUNCTION detail::PlainView<T, Rank> as_kokkos(const View<T, Rank>& view) {
  const detail::SelfBinding& binding = detail::Internals::state(view);
  if (binding.origin == nullptr) binding.reject(0, 0, {});
  Kokkos::LayoutRight layout;
  for (int dimension = 0; dimension < Rank; ++dimension) {
    layout.dimension[dimension] = view.extent(dimension);
  }
  return detail::PlainView<T, Rank>(reinterpret_cast<T*>(binding.origin), layout);
}

/// Part of a view, from `subview`. It reaches the rows that the whole view reaches.
template <class T, detail::Cut... Cuts>
class Subview {
  static constexpr int whole_rank = sizeof...(Cuts);

 public:
  using value_type = T;
  using non_const_value_type = std::remove_const_t<T>;
  static constexpr int rank = (0 + ... + (Cuts != detail::Cut::index ? 1 : 0));

  Subview() = default;

  template <class... Slices>
  POLYKOS_FUNCTION explicit Subview(const View<T, whole_rank>& whole, Slices... slices)
      : whole_(whole) {
    int dimension = 0;
    int kept = 0;
    (take(slices, dimension++, kept), ...);
  }

  POLYKOS_FUNCTION Index extent(int dimension = 0) const { return extents_[dimension]; }
  POLYKOS_FUNCTION int extent_int(int dimension = 0) const {
    return static_cast<int>(extents_[dimension]);
  }

  template <class... Indices>
  POLYKOS_FUNCTION typename View<T, whole_rank>::reference operator()(Indices... indices) const {
    static_assert(sizeof...(Indices) == rank, "a view takes one index for each dimension");
    const Index given[] = {static_cast<Index>(indices)..., 0};
    Index at[3] = {};
    int dimension = 0;
    int kept = 0;
    ((at[dimension] = first_[dimension] + (Cuts != detail::Cut::index ? given[kept++] : 0),
      ++dimension),
     ...);
    if constexpr (whole_rank == 1) {
      return whole_(at[0]);
    } else if constexpr (whole_rank == 2) {
      return whole_(at[0], at[1]);
    } else {
      return whole_(at[0], at[1], at[2]);
    }
  }

  template <detail::KokkosViewOf<T, rank> Plain>
  POLYKOS_FUNCTION operator Plain() const {
    return detail::KokkosConversion<Plain>::from(*this);
  }

  /// What `Kokkos::subview` would give for a LayoutRight View.
  POLYKOS_FUNCTION auto plain() const { return plain(std::make_index_sequence<whole_rank>{}); }

 private:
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

  template <std::size_t... Dimension>
  POLYKOS_FUNCTION auto plain(std::index_sequence<Dimension...> /*dimensions*/) const {
    return Kokkos::subview(as_kokkos(whole_), slice<Cuts>(Dimension)...);
  }

  View<T, whole_rank> whole_;
  Index first_[whole_rank] = {};
  Index end_[whole_rank] = {};
  Index extents_[whole_rank] = {};
};

template <class T, detail::Cut... Cuts>
POLYKOS_FUNCTION auto as_kokkos(const Subview<T, Cuts...>& view) {
  return view.plain();
}

/// Each slice is an index, a pair or `Kokkos::ALL`. It works in a kernel, and on the host for a
/// kernel to capture.
template <class T, int Rank, class... Slices>
POLYKOS_FUNCTION auto subview(const View<T, Rank>& view, Slices... slices) {
  static_assert(sizeof...(Slices) == Rank, "subview takes one slice for each dimension");
  return Subview<T, detail::cut_of<Slices>...>(view, slices...);
}

/// In a kernel only. It gives a Kokkos View.
template <class T, detail::Cut... Cuts, class... Slices>
POLYKOS_FUNCTION auto subview(const Subview<T, Cuts...>& view, Slices... slices) {
  return Kokkos::subview(view.plain(), slices...);
}

namespace detail {

template <class Plain>
struct KokkosConversion {
  template <class Ours>
  POLYKOS_FUNCTION static Plain from(const Ours& view) {
    using Wanted = typename Plain::array_layout;
    using Given = typename decltype(as_kokkos(view))::array_layout;
    constexpr bool keeps_const =
        std::is_const_v<typename Plain::value_type> || !std::is_const_v<typename Ours::value_type>;
    constexpr bool fits = std::is_same_v<Wanted, Given> ||
                          std::is_same_v<Wanted, Kokkos::LayoutStride> ||
                          (Ours::rank <= 1 && !std::is_same_v<Given, Kokkos::LayoutStride>);
    static_assert(keeps_const, "a read view can only become a Kokkos View of const elements");
    static_assert(fits,
                  "Polykos arrays are in C order; give the Kokkos View parameter "
                  "Kokkos::LayoutRight, or Kokkos::LayoutStride for a column");
    if constexpr (keeps_const && fits) {
      return as_kokkos(view);
    } else {
      return {};
    }
  }
};

template <class Element>
concept ScatterElement = requires {
  typename Element::is_scatter_element_t;
};

namespace atomics {

template <ScatterElement Element, class Term>
POLYKOS_FUNCTION void atomic_add(Element element, const Term& term) {
  element += term;
}

template <ScatterElement Element, class Term>
POLYKOS_FUNCTION void atomic_sub(Element element, const Term& term) {
  element -= term;
}

template <ScatterElement Element>
POLYKOS_FUNCTION void atomic_inc(Element element) {
  ++element;
}

}  // namespace atomics
}  // namespace detail
}  // namespace pk

// Kernels name these with their namespace, so only overloads there leave the kernels unchanged.
// NOLINTBEGIN(misc-unused-using-decls, readability-identifier-naming)
namespace Kokkos {
using pk::subview;
using pk::detail::atomics::atomic_add;
using pk::detail::atomics::atomic_inc;
using pk::detail::atomics::atomic_sub;
}  // namespace Kokkos
// NOLINTEND(misc-unused-using-decls, readability-identifier-naming)
