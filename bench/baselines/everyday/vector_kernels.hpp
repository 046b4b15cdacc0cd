#pragma once

#include "baselines/everyday/problem.hpp"

// Kernels over plain vectors.
namespace pk::bench::everyday {

struct Triad : FlatKernel {
  static constexpr const char* name = "triad";
  template <class Side>
  static void describe(Side& side) {
    constexpr int n = 50'000'000;
    const auto a = side.template input<double*>({n});
    const auto b = side.template input<double*>({n}, {2, 3});
    const auto c = side.template output<double*>({n});
    side.template for_each<1>(
        {n}, 0, KOKKOS_LAMBDA(int i) { c(i) = a(i) + 3 * b(i); });
  }
};

struct Dot : FlatKernel {
  static constexpr const char* name = "dot";
  template <class Side>
  static void describe(Side& side) {
    constexpr int n = 80'000'000;
    const auto a = side.template input<double*>({n});
    const auto b = side.template input<double*>({n}, {2, 3});
    side.template sum<1>(
        {n}, KOKKOS_LAMBDA(int i, double& sum) { sum += a(i) * b(i); });
  }
};

struct Polynomial : FlatKernel {
  static constexpr const char* name = "polynomial";
  template <class Side>
  static void describe(Side& side) {
    constexpr int n = 1 << 26;
    const auto x = side.template input<double*>({n}, {0, 1});
    const auto y = side.template output<double*>({n});
    side.template for_each<1>(
        {n}, 0, KOKKOS_LAMBDA(int i) {
          const double at = x(i);
          double value = 1;
          for (int power = 0; power < 200; ++power) value = value * at + 0.5;
          y(i) = value;
        });
  }
};

struct TableLookUp : FlatKernel {
  static constexpr const char* name = "table_look_up";
  template <class Side>
  static void describe(Side& side) {
    constexpr int n = 1 << 25;
    constexpr int entries = 4096;
    const auto table = side.template whole_input<double*>({entries + 1});
    const auto x = side.template input<double*>({n}, {0, entries});
    const auto y = side.template output<double*>({n});
    side.template for_each<1>(
        {n}, 0, KOKKOS_LAMBDA(int i) {
          const int below = static_cast<int>(x(i));
          y(i) = table(below) + (x(i) - below) * (table(below + 1) - table(below));
        });
  }
};

struct RateLaw : FlatKernel {
  static constexpr const char* name = "rate_law";
  template <class Side>
  static void describe(Side& side) {
    constexpr int n = 1 << 25;
    const auto heat = side.template input<double*>({n}, {300, 3000});
    const auto rate = side.template output<double*>({n});
    side.template for_each<1>(
        {n}, 0, KOKKOS_LAMBDA(int i) {
          rate(i) = Kokkos::pow(heat(i), 0.7) * Kokkos::exp(-4000 / heat(i)) * Kokkos::log(heat(i));
        });
  }
};

struct Offsets : FlatKernel {
  static constexpr const char* name = "offsets";
  template <class Side>
  static void describe(Side& side) {
    constexpr int n = 1 << 26;
    const auto counts = side.template input<int*>({n}, {0, 9});
    const auto starts = side.template output<int*>({n});
    side.scan(
        n, KOKKOS_LAMBDA(int i, int& before, bool is_final) {
          if (is_final) starts(i) = before;
          before += counts(i);
        });
  }
};

struct SmallKernel : FlatKernel {
  static constexpr bool is_even = false;
  static constexpr int calls = 500;
  static constexpr int items = 10'000;
};

struct SmallLaunch : SmallKernel {
  static constexpr const char* name = "small_launch";
  template <class Side>
  static void describe(Side& side) {
    const auto a = side.template input<double*>({items});
    const auto b = side.template output<double*>({items});
    side.template for_each<1>(
        {items}, 0, KOKKOS_LAMBDA(int i) { b(i) = 2 * a(i) + 1; });
  }
};

struct SmallSum : SmallKernel {
  static constexpr const char* name = "small_sum";
  template <class Side>
  static void describe(Side& side) {
    const auto a = side.template input<double*>({items});
    side.sum_to_host(
        items, KOKKOS_LAMBDA(int i, double& sum) { sum += a(i); });
  }
};

}  // namespace pk::bench::everyday
