#pragma once

#include <string>

#include <polykos/array/layout.hpp>
#include <polykos/array/shape.hpp>

namespace pk::detail {

/// The elements from one index to the next, in each dimension of a shard. Those slower than the
/// split one step by `pitch`, if that is not 0.
inline void fill_strides(Index* strides, const Index* extents, int rank, bool is_left, int split,
                         Index pitch) {
  Index stride = 1;
  for (int axis = 0; axis < rank; ++axis) {
    const int dimension = is_left ? axis : rank - 1 - axis;
    strides[dimension] = stride;
    stride = dimension == split && pitch > 0 ? pitch : stride * extents[dimension];
  }
}

/// What a program declares of an array. In memory a shard is planes, then rows, then runs: a plane
/// for each index of the dimensions that are slower than the split one, and a run for the faster.
struct ArrayShape {
  Extents extents;
  int rank = 1;
  bool is_left = false;
  int split = 0;
  /// The further split dimensions of boxes, or -1. Planes, rows and runs say nothing of their
  /// memory.
  int second = -1;
  int third = -1;

  bool is_boxes() const { return second >= 0; }
  /// The split dimensions are the axes of the devices' grid.
  int axes() const { return third >= 0 ? 3 : is_boxes() ? 2 : 1; }
  int dimension_of(int axis) const { return axis == 0 ? split : axis == 1 ? second : third; }
  /// -1 for a dimension that is not split.
  int axis_of(int dimension) const {
    return dimension == split ? 0 : dimension == second ? 1 : dimension == third ? 2 : -1;
  }

  Index rows() const { return extents[split]; }
  Index planes() const { return is_left ? product(split + 1, rank) : product(0, split); }
  Index run_size() const { return is_left ? product(0, split) : product(split + 1, rank); }
  Index row_size() const { return planes() * run_size(); }
  /// Whether its shards, end to end, are the array in C order.
  bool is_in_file_order() const { return !is_left && split == 0 && !is_boxes(); }

  Extents strides(Index pitch) const;
  /// Where each row lies in one piece, with its planes end to end.
  Extents packed_strides() const;
  /// For example "4 x 3".
  std::string text() const;

  friend bool operator==(const ArrayShape&, const ArrayShape&) = default;

 private:
  Index product(int first, int end) const {
    Index items = 1;
    for (int dimension = first; dimension < end; ++dimension) items *= extents[dimension];
    return items;
  }
};

/// Throws UsageError unless the array can be split so, and has the last `fixed` extents of
/// `wanted`.
void require_declarable(const std::string& name, const ArrayShape& shape, int fixed,
                        const Extents& wanted);

template <int Rank, class Layout>
ArrayShape declared_shape(const std::string& name, const Extents& extents, Along along) {
  using Traits = LayoutTraits<Layout>;
  const ArrayShape shape{extents,         Rank,         Traits::is_left && Rank > 1,
                         along.dimension, along.second, along.third};
  Extents wanted = extents;
  for (int which = 0; which < Traits::fixed_count; ++which) {
    wanted[Rank - Traits::fixed_count + which] = Traits::fixed_extent(which);
  }
  require_declarable(name, shape, Traits::fixed_count, wanted);
  return shape;
}

/// Throws UsageError, for `deep_copy`, unless the shape has the extents of what is called `other`.
void require_extents(const std::string& name, const ArrayShape& shape, const std::string& other,
                     const Extents& extents);

/// Finds the items of a row, counted through its planes, in some rows of a shard.
struct RowLayout {
  Index row_size = 0;
  Index run_size = 0;
  Index pitch = 0;

  POLYKOS_FUNCTION Index offset(Index row, Index item) const {
    if (run_size == row_size) return row * row_size + item;
    const Index plane = run_size == 1 ? item : item / run_size;
    return plane * pitch + (row - plane) * run_size + item;
  }
};

}  // namespace pk::detail
