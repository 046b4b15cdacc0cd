#pragma once

#include <polykos/array/shape.hpp>
#include <polykos/runtime/detail/index_report.hpp>

namespace pk::detail {

inline constexpr int largest_radius = 4;

/// For a place that is less than twice the size.
POLYKOS_FUNCTION int around_ring(int place, int size) {
  return static_cast<int>(lesser<unsigned>(place, place - size));
}

/// How a window finds its neighbours along one axis. Once the rule is inlined, the kind is a
/// constant and so are most offsets.
struct WindowAxis {
  enum class Kind {
    plain,
    periodic,    ///< The centre is element `at` of `size`.
    ring,        ///< It lies `shift` strides after element `at` of a ring of `size`.
    interleaved  ///< The axis is dealt out to `size` runs, and it is in run `shift`.
  };

  Kind kind = Kind::plain;
  Index stride = 0;
  int size = 0;
  int at = 0;
  int shift = 0;

  /// In elements: from the centre, or for the last two kinds from the start of the ring or of the
  /// first run.
  POLYKOS_FUNCTION Index offset(int distance) const {
    if (kind == Kind::plain) return distance * stride;
    if (kind == Kind::ring)
      return around_ring(at + (shift + distance) * static_cast<int>(stride), size);
    if (kind == Kind::interleaved) {
      const int place = shift + distance + largest_radius * size;
      return place % size * stride + (place / size - largest_radius);
    }
    // One element at a time, since an axis may be shorter than the radius.
    int place = at;
    for (int left = distance; left > 0; --left) place = place + 1 == size ? 0 : place + 1;
    for (int left = distance; left < 0; ++left) place = (place == 0 ? size : place) - 1;
    return (place - at) * stride;
  }
};

/// Where a cell is along one axis. One that a kernel computes needlessly may lie outside the array.
struct CellIndex {
  int index = 0;
  int extent = 1;
  bool is_fixed = false;

  POLYKOS_FUNCTION Index inside(int radius) const {
    return is_fixed ? greater(radius, lesser(index, extent - radius - 1)) : wrap(index, extent);
  }
};

/// A box of elements that a lane has in its registers. It may be empty.
struct HeldCells {
  const void* first = nullptr;
  int stride_bytes = 0;
  int extents[3] = {};
  /// The window's centre, counted from the box's corner.
  int centre[3] = {};

  POLYKOS_FUNCTION bool have(int x, int y, int z) const {
    return spans(0, x) && spans(1, y) && spans(2, z);
  }
  POLYKOS_FUNCTION bool spans(int axis, int distance) const {
    return static_cast<unsigned>(centre[axis] + distance) < static_cast<unsigned>(extents[axis]);
  }
  POLYKOS_FUNCTION const void* find(int x, int y, int z) const {
    const int number = ((centre[2] + z) * extents[1] + centre[1] + y) * extents[0] + centre[0] + x;
    return static_cast<const std::byte*>(first) + Index{number} * stride_bytes;
  }
};

/// What a window knows of its cell. Axes run from the fastest in memory to the slowest, and at
/// rank 2 the middle one has extent 1.
struct WindowFrame {
  CellIndex cell[3];
  int radius = 0;
  bool is_left = false;
  /// Null unless indices are checked.
  IndexReport* report = nullptr;
  /// Which compiled copy of the rule has the window.
  int copy = 0;
  HeldCells held{};
};

POLYKOS_FUNCTION constexpr int axis_of_dimension(int dimension, int rank, bool is_left) {
  const int axis = is_left ? dimension : rank - 1 - dimension;
  return rank == 2 ? 2 * axis : axis;
}

}  // namespace pk::detail
