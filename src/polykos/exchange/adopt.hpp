#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <type_traits>

#include <polykos/array/kokkos_views.hpp>
#include <polykos/exchange/deep_copy.hpp>

// Copies between arrays and plain Kokkos Views of any layout and memory space. Element (i, j) stays
// element (i, j). They go through the host, and wait.
namespace pk {
namespace detail {

template <class Plain>
concept PlainKokkosView = Kokkos::is_view<Plain>::value;

template <class Plain>
inline constexpr int rank_of = static_cast<int>(Plain::traits::rank);

template <class Plain>
Extents extents_of(const Plain& view) {
  Extents extents;
  for (int dimension = 0; dimension < rank_of<Plain>; ++dimension) {
    extents[dimension] = static_cast<Index>(view.extent(dimension));
  }
  return extents;
}

/// Kokkos copies between memory spaces only what is contiguous and has one layout.
template <class Memory, class Order = Kokkos::LayoutRight, class Plain>
auto packed_like(const Plain& view) {
  using Elements =
      typename PointerChain<typename Plain::non_const_value_type, rank_of<Plain>>::type;
  Order layout;
  for (int dimension = 0; dimension < rank_of<Plain>; ++dimension) {
    layout.dimension[dimension] = view.extent(dimension);
  }
  return Kokkos::View<Elements, Order, Memory>(
      Kokkos::view_alloc(Kokkos::WithoutInitializing, std::string("polykos packed view")), layout);
}

/// The View's values on the host, without gaps: the View itself, if it is such a one.
template <class Order, class Plain>
auto packed_on_host(const Plain& view) {
  using Elements = typename PointerChain<typename Plain::const_value_type, rank_of<Plain>>::type;
  using Packed = Kokkos::View<Elements, Order, Kokkos::HostSpace>;
  using Given = typename Plain::array_layout;
  constexpr bool is_in_order =
      std::is_same_v<Given, Order> || (rank_of<Plain> == 1 && std::is_same_v<Given, LayoutLeft>);
  if constexpr (is_in_order && std::is_same_v<typename Plain::memory_space, Kokkos::HostSpace>) {
    if (view.span_is_contiguous()) return Packed(view);
  }
  const auto packed = packed_like<typename Plain::memory_space, Order>(view);
  Kokkos::deep_copy(packed, view);
  return Packed(Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace{}, packed));
}

template <class T, int Rank, class Plain, class Layout>
void require_same_shape(const Array<T, Rank, Layout>& array, const Plain& view) {
  static_assert(std::is_same_v<T, typename Plain::non_const_value_type> && Rank == rank_of<Plain>,
                "the array and the Kokkos View must have the same element type and rank");
  require_extents(array.name(), state_of(array).shape(), view.label(), extents_of(view));
}

}  // namespace detail

template <class T, int Rank, detail::PlainKokkosView Plain, class Layout>
void deep_copy(const Array<T, Rank, Layout>& to, const Plain& from) {
  detail::require_same_shape(to, from);
  const auto host = detail::packed_on_host<LayoutRight>(from);
  upload_rows(to, 0, {host.data(), host.size()});
}

template <detail::PlainKokkosView Plain, class T, int Rank, class Layout>
void deep_copy(const Plain& to, const Array<T, Rank, Layout>& from) {
  detail::require_same_shape(from, to);
  const auto host = detail::packed_like<Kokkos::HostSpace>(to);
  download_rows({host.data(), host.size()}, from, 0);
  Kokkos::deep_copy(to, Kokkos::create_mirror_view_and_copy(typename Plain::memory_space{}, host));
}

/// A new array with the View's label, shape and values. It is a copy, in the layout that you name.
template <detail::PlainKokkosView Plain, class Layout = LayoutRight>
auto adopt(const Group& group, const Plain& view, Halo halo = {}, Along along = {},
           const Layout& /*layout*/ = Layout()) {
  constexpr int rank = detail::rank_of<Plain>;
  std::array<Index, rank> extents{};
  std::copy_n(detail::extents_of(view).begin(), rank, extents.begin());
  Array<typename Plain::non_const_value_type, rank, Layout> array(
      group, view.label(), Shape<rank>(extents), halo, along);
  deep_copy(array, view);
  return array;
}

}  // namespace pk
