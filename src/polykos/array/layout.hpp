#pragma once

#include <cstddef>
#include <type_traits>

#include <polykos/support/index.hpp>

// Declared, so that code which only moves arrays need not see Kokkos.
namespace Kokkos {  // NOLINT(readability-identifier-naming)
struct LayoutLeft;
struct LayoutRight;
}  // namespace Kokkos

namespace pk {

/// C order: the last index runs fastest.
using LayoutRight = Kokkos::LayoutRight;
/// Fortran order: the first index runs fastest. It is Kokkos's default on a GPU.
using LayoutLeft = Kokkos::LayoutLeft;

/// One of those layouts, with the last extents known at compile time. `ArrayOf` spells it for you.
template <class Layout, Index... Last>
struct Fixed;

namespace detail {

template <class Layout>
struct LayoutTraits {
  static_assert(std::is_same_v<Layout, LayoutLeft> || std::is_same_v<Layout, LayoutRight>,
                "an array's layout is Kokkos::LayoutRight or Kokkos::LayoutLeft");
  using Order = Layout;
  static constexpr bool is_left = std::is_same_v<Layout, LayoutLeft>;
  static constexpr int fixed_count = 0;
  /// Counted from the first extent that is fixed.
  POLYKOS_FUNCTION static constexpr Index fixed_extent(int /*which*/) { return 1; }
};

template <class Layout, Index... Last>
struct LayoutTraits<Fixed<Layout, Last...>> : LayoutTraits<Layout> {
  static constexpr int fixed_count = sizeof...(Last);
  POLYKOS_FUNCTION static constexpr Index fixed_extent(int which) {
    Index extent = 1;
    int position = 0;
    ((extent = position++ == which ? Last : extent), ...);
    return extent;
  }
};

/// Takes apart a Kokkos data type, such as `double**[4]`.
template <class Data, class Order, int Rank = 0, Index... Last>
struct DataType {
  using Element = Data;
  static constexpr int rank = Rank;
  using Layout = std::conditional_t<sizeof...(Last) == 0, Order, Fixed<Order, Last...>>;
};
template <class Data, class Order, int Rank, Index... Last>
struct DataType<Data*, Order, Rank, Last...> : DataType<Data, Order, Rank + 1, Last...> {};
template <class Data, std::size_t Extent, class Order, int Rank, Index... Last>
struct DataType<Data[Extent], Order, Rank, Last...>
    : DataType<Data, Order, Rank + 1, Last..., static_cast<Index>(Extent)> {};

}  // namespace detail
}  // namespace pk
