#pragma once

#include <array>
#include <cmath>
#include <cstring>
#include <random>
#include <vector>

#include <polykos/polykos.hpp>

// Stencil steps as plain loops over vectors in C order.
namespace pk::test {

template <int Rank>
struct SerialGrid {
  using Point = std::array<Index, Rank>;

  /// Stands in for a pk::Window.
  template <class T>
  struct Near {
    const SerialGrid& grid;
    const std::vector<T>& values;
    Point at;

    template <class... Offsets>
    T operator()(Offsets... offsets) const {
      const Point by{offsets...};
      Index flat = 0;
      for (int d = 0; d < Rank; ++d) {
        flat = flat * grid.extents[d] + (at[d] + by[d] + 4 * grid.extents[d]) % grid.extents[d];
      }
      return values[flat];
    }
    Index index(int dimension) const { return at[dimension]; }
  };

  Index size() const {
    Index cells = 1;
    for (const Index extent : extents) cells *= extent;
    return cells;
  }

  template <class T>
  Near<T> near(const std::vector<T>& values, const Point& at) const {
    return {*this, values, at};
  }

  /// Calls `visit(position, point)` for each cell that a step updates.
  template <class Visit>
  void for_each_updated(int radius, const Visit& visit) const {
    for (Index flat = 0; flat < size(); ++flat) {
      Point at{};
      bool is_updated = true;
      Index rest = flat;
      for (int d = Rank - 1; d >= 0; rest /= extents[d--]) {
        at[d] = rest % extents[d];
        is_updated &= ends[d] == Ends::periodic || (at[d] >= radius && at[d] < extents[d] - radius);
      }
      if (is_updated) visit(flat, at);
    }
  }

  /// One step of a rule of one field. Returns the largest change.
  template <class Rule, class T>
  double step(int radius, const Rule& rule, std::vector<T>& values) const {
    const std::vector<T> old = values;
    double largest = 0;
    for_each_updated(radius, [&](Index flat, const Point& at) {
      values[flat] = rule(near(old, at));
      largest = std::max(largest, std::fabs(static_cast<double>(values[flat]) - old[flat]));
    });
    return largest;
  }

  template <class T>
  std::vector<T> random_values(std::uint64_t seed) const {
    std::mt19937_64 random(seed);
    std::vector<T> values(size());
    for (T& value : values) value = static_cast<T>(random() % 1000) / 997;
    return values;
  }

  template <class Layout = LayoutRight, class T>
  Array<T, Rank, Layout> upload(const Group& group, const char* name, const std::vector<T>& values,
                                Halo halo = {}, Along along = {}) const {
    const Array<T, Rank, Layout> array(group, name, Shape<Rank>(extents), halo, along);
    deep_copy(array, values);
    return array;
  }

  Point extents;
  std::vector<Ends> ends = std::vector<Ends>(Rank, Ends::fixed);
};

/// Rules are written once, for both kinds of window.
#ifdef __CUDACC__
#define FOR_BOTH_WINDOWS _Pragma("nv_exec_check_disable")
#else
#define FOR_BOTH_WINDOWS
#endif

struct Average {
  FOR_BOTH_WINDOWS
  template <class Near>
  POLYKOS_FUNCTION double operator()(const Near& u) const {
    return 0.25 * (u(-1, 0) + u(1, 0) + u(0, -1) + u(0, 1));
  }
};

/// nvcc contracts a rule's products, and the host does not.
template <class T>
double serial_tolerance() {
  return backend_name() == "host" ? 0 : 1000 * std::numeric_limits<T>::epsilon();
}

/// NaN if any value is.
template <class T>
double largest_difference(const std::vector<T>& one, const std::vector<T>& other) {
  double largest = 0;
  for (std::size_t k = 0; k < one.size(); ++k) {
    largest = pk::max(largest, std::fabs(static_cast<double>(one[k]) - other.at(k)));
  }
  return largest;
}

}  // namespace pk::test
