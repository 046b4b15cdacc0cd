#pragma once

#include <polykos/array/detail/array_shape.hpp>
#include <polykos/array/detail/binding.hpp>

namespace pk::detail {

struct AnyView {};

/// The extents that every kind of view has.
template <int Rank, class Layout>
class Shaped : public AnyView {
  using Traits = LayoutTraits<Layout>;

 public:
  static constexpr int rank = Rank;
  using array_layout = typename Traits::Order;  // NOLINT(readability-identifier-naming)

  /// The whole array's extent, not this device's. As in Kokkos, it is 1 past the last dimension.
  POLYKOS_FUNCTION Index extent(int dimension = 0) const {
    if (dimension < 0 || dimension >= Rank) return 1;  // NOLINT(misc-redundant-expression): rank 0
    return dimension < first_fixed ? extents_[dimension]
                                   : Traits::fixed_extent(dimension - first_fixed);
  }
  POLYKOS_FUNCTION int extent_int(int dimension = 0) const {
    return static_cast<int>(extent(dimension));
  }
  POLYKOS_FUNCTION Index size() const {
    Index items = 1;
    for (int dimension = 0; dimension < Rank; ++dimension) items *= extent(dimension);
    return items;
  }

 protected:
  static constexpr int first_fixed = Rank - Traits::fixed_count;
  /// One index for each dimension.
  struct Point {
    Index at[greater(Rank, 1)] = {};

    // A loop of selections, since an index that is not constant would move `at` out of registers.
    POLYKOS_FUNCTION Index along(int split) const {
      Index row = at[0];
      POLYKOS_UNROLL(6)
      for (int dimension = 1; dimension < (Traits::is_left ? Rank : first_fixed); ++dimension) {
        row = dimension == split ? at[dimension] : row;
      }
      return row;
    }
    POLYKOS_FUNCTION Index dot(const Point& strides) const {
      Index offset = 0;
      POLYKOS_UNROLL(6)
      for (int dimension = 0; dimension < Rank; ++dimension) {
        offset += at[dimension] * strides.at[dimension];
      }
      return offset;
    }
  };

  Shaped() = default;
  explicit Shaped(const Extents& extents) {
    for (int dimension = 0; dimension < Rank; ++dimension) extents_[dimension] = extents[dimension];
  }

  template <class OtherLayout>
  POLYKOS_FUNCTION explicit Shaped(const Shaped<Rank, OtherLayout>& other) {
    for (int dimension = 0; dimension < Rank; ++dimension) {
      extents_[dimension] = other.extent(dimension);
    }
  }

  Point shard_strides(const Binding& binding) const {
    Point strides;
    fill_strides(strides.at, extents_, Rank, Traits::is_left, binding.spec.split, binding.pitch);
    return strides;
  }

  static Point packed_strides(const ArrayShape& shape) {
    Point strides;
    std::copy_n(shape.packed_strides().begin(), Rank, strides.at);
    return strides;
  }

  /// In a shard. The strides that the type gives are constants.
  POLYKOS_FUNCTION static Index offset(const Point& point, const Point& strides) {
    Index offset = 0;
    Index known = 1;
    POLYKOS_UNROLL(6)
    for (int axis = 0; axis < Rank; ++axis) {
      const int dimension = Traits::is_left ? axis : Rank - 1 - axis;
      const bool is_known = axis <= (Traits::is_left ? 0 : Traits::fixed_count);
      offset += point.at[dimension] * (is_known ? known : strides.at[dimension]);
      if (dimension >= first_fixed) known *= Traits::fixed_extent(dimension - first_fixed);
    }
    return offset;
  }

  /// Among packed rows, where the point's row has the place `slot`.
  POLYKOS_FUNCTION static Index packed_offset(const Point& point, const Point& strides, int split,
                                              Index slot) {
    if constexpr (Rank == 1) {
      return slot;
    } else {
      return point.dot(strides) + (slot - point.along(split)) * strides.along(split);
    }
  }

  /// Null, or for a wrong index outside the split dimension the memory to use instead.
  POLYKOS_FUNCTION void* check_columns(const SelfBinding& binding, const Point& point) const {
    for (int dimension = 0; POLYKOS_CHECKS_INDICES && Rank > 1 && dimension < Rank; ++dimension) {
      const Index index = point.at[dimension];
      if (dimension != binding.spec.split && (index < 0 || index >= extents_[dimension])) {
        return binding.reject(dimension, index, {0, extents_[dimension]});
      }
    }
    return nullptr;
  }

 private:
  Index extents_[greater(Rank, 1)] = {};
};

}  // namespace pk::detail
