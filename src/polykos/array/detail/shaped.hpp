#pragma once

#include <type_traits>

#include <polykos/array/detail/array_shape.hpp>
#include <polykos/array/detail/binding.hpp>

namespace pk::detail {

struct AnyView {};

/// One for each further dimension along which an array of this rank could be split.
template <int Rank>
class BoxSides : public AnyView {
 protected:
  BoxSide sides_[lesser(Rank, most_split_axes) - 1];  // NOLINT(readability-identifier-naming)
};
template <int Rank>
using SidesOf = std::conditional_t<(Rank > 1), BoxSides<greater(Rank, 2)>, AnyView>;

/// The library's door to the sides of a view's box. Null for a dimension that has none.
struct SideInternals {
  template <class AnyShaped>
  static const BoxSide* side_of(const AnyShaped& view, const Binding& binding, int dimension) {
    if constexpr (AnyShaped::rank > 1) return view.side_of(binding, dimension);
    return nullptr;
  }
};

/// The extents that every kind of view has.
template <int Rank, class Layout>
class Shaped : public SidesOf<Rank> {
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
  friend SideInternals;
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
  POLYKOS_FUNCTION explicit Shaped(const Shaped<Rank, OtherLayout>& other) : SidesOf<Rank>(other) {
    for (int dimension = 0; dimension < Rank; ++dimension) {
      extents_[dimension] = other.extent(dimension);
    }
  }

  void set_extent(int dimension, Index extent) { extents_[dimension] = extent; }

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
    if constexpr (Rank > 1 && POLYKOS_CHECKS_INDICES) {
      if (binding.spec.is_box()) return check_box(binding, point);
    }
    for (int dimension = 0; POLYKOS_CHECKS_INDICES && Rank > 1 && dimension < Rank; ++dimension) {
      const Index index = point.at[dimension];
      if (dimension != binding.spec.split && (index < 0 || index >= extents_[dimension])) {
        return binding.reject(dimension, index, {0, extents_[dimension]});
      }
    }
    return nullptr;
  }

  /// In how many split dimensions the point lies outside the device's own elements.
  POLYKOS_FUNCTION int foreign_axes(const Binding& binding, const Point& point) const {
    const Index row = point.along(binding.spec.split);
    int count = row < binding.rows.begin + binding.copies_below ||
                row >= binding.rows.end - binding.copies_above;
    if constexpr (Rank > 1) {
      for (int dimension = 1; binding.spec.is_box() && dimension < Rank; ++dimension) {
        const BoxSide* side = side_of(binding, dimension);
        const Index index = point.at[dimension];
        if (side != nullptr && (index < side->own_begin || index >= side->own_end)) ++count;
      }
    }
    return count;
  }

 private:
  POLYKOS_FUNCTION const BoxSide* side_of(const Binding& binding, int dimension) const {
    if (dimension == binding.spec.second) return &this->sides_[0];
    return Rank > 2 && dimension == binding.spec.third ? &this->sides_[Rank > 2 ? 1 : 0] : nullptr;
  }

  POLYKOS_FUNCTION void* check_box(const SelfBinding& binding, const Point& point) const {
    for (int dimension = 0; dimension < Rank; ++dimension) {
      const Index index = point.at[dimension];
      const BoxSide* side = side_of(binding, dimension);
      const Interval reach =
          side != nullptr ? Interval{side->begin, side->end} : Interval{0, extents_[dimension]};
      if (dimension == binding.spec.split || reach.contains({index, index + 1})) continue;
      return binding.reject(dimension + (side != nullptr ? IndexReport::box_side : 0), index,
                            reach);
    }
    if (binding.spec.has_corners || foreign_axes(binding, point) < 2) return nullptr;
    return binding.reject(IndexReport::corner, point.along(binding.spec.split), binding.rows);
  }

  Index extents_[greater(Rank, 1)] = {};
};

}  // namespace pk::detail
