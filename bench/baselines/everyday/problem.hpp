#pragma once

#include <Kokkos_Core.hpp>
#include <array>
#include <cstdint>

// A kernel of the suite is a struct with a `name` and `describe(side)`, which takes its views from
// the side and hands it the body. The two sides are plain Kokkos and Polykos.
namespace pk::bench::everyday {

using Left = Kokkos::LayoutLeft;
using Right = Kokkos::LayoutRight;
using Member = Kokkos::TeamPolicy<>::member_type;
using Scratch = Kokkos::View<double*, Kokkos::DefaultExecutionSpace::scratch_memory_space,
                             Kokkos::MemoryUnmanaged>;
template <int Rank>
using Sizes = std::array<int, Rank>;

struct Kernel {
  /// How our side lays out and splits the arrays. The rival tries both layouts.
  using Layout = Right;
  static constexpr int split = 0;
  /// Whether all its arrays have rank 1, so that layouts do not differ.
  static constexpr bool is_flat = false;
  /// Whether it has work for eight devices, spread evenly over its rows.
  static constexpr bool is_even = true;
  static constexpr int calls = 10;
};

struct FlatKernel : Kernel {
  static constexpr bool is_flat = true;
};

/// Made-up data, by an element's position in C order.
struct Values {
  double low = 1;
  double high = 2;
  /// Added for each position.
  double slope = 0;
  /// If it is not 0, values wrap around at it.
  std::int64_t period = 0;

  KOKKOS_INLINE_FUNCTION double at(std::int64_t position) const {
    std::uint64_t bits = static_cast<std::uint64_t>(position + 1) * 0x9E3779B97F4A7C15U;
    bits = (bits ^ bits >> 32) * 0xD6E8FEB86659FD93U;
    const double value = low + (high - low) * static_cast<double>(bits >> 40) * 0x1p-24 +
                         slope * static_cast<double>(position);
    return period == 0 ? value : static_cast<double>(static_cast<std::int64_t>(value) % period);
  }
};

template <class View, class... Indices>
KOKKOS_INLINE_FUNCTION std::int64_t position_in(const View& view, Indices... indices) {
  std::int64_t position = 0;
  int dimension = 0;
  ((position = position * static_cast<std::int64_t>(view.extent(dimension++)) + indices), ...);
  return position;
}

template <class View>
struct Fill {
  View view;
  Values values;

  template <class... Indices>
  KOKKOS_INLINE_FUNCTION void operator()(Indices... indices) const {
    view(indices...) =
        static_cast<typename View::value_type>(values.at(position_in(view, indices...)));
  }
};

/// Weighs each element by its position, so that a misplaced one shows.
template <class View>
struct Checksum {
  View view;

  template <class... Indices>
  KOKKOS_INLINE_FUNCTION double term(Indices... indices) const {
    return Values{}.at(position_in(view, indices...)) *
           Kokkos::fabs(static_cast<double>(view(indices...)));
  }
  KOKKOS_INLINE_FUNCTION void operator()(int i, double& sum) const { sum += term(i); }
  KOKKOS_INLINE_FUNCTION void operator()(int i, int j, double& sum) const { sum += term(i, j); }
  KOKKOS_INLINE_FUNCTION void operator()(int i, int j, int k, double& sum) const {
    sum += term(i, j, k);
  }
  KOKKOS_INLINE_FUNCTION void operator()(int i, int j, int k, int l, double& sum) const {
    sum += term(i, j, k, l);
  }
};

}  // namespace pk::bench::everyday
