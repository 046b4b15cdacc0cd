#pragma once

#include <cstddef>

#include <polykos/support/index.hpp>

namespace pk::detail {

inline constexpr std::size_t max_element_size = 1024;

/// Where a kernel leaves word of the first index that it should not have used. Kernels cannot
/// throw, so the host looks here after each wait.
struct IndexReport {
  /// Stands for the split dimension.
  static constexpr int row = -1;
  /// The same, for a row that the device has, but not as its owner has it.
  static constexpr int stale_row = -2;
  /// Stands for an edge or a corner of a box whose halo has only faces.
  static constexpr int corner = -3;
  /// Is added to a dimension along which boxes are split, other than the first.
  static constexpr int box_side = 16;

  int site = 0;  ///< Names the kernel and the array; 0 while all is well.
  int dimension = 0;
  Index index = 0;
  Interval allowed;
  /// Sites that deserve a warning, or 0.
  int doubts[32] = {};
  /// What a masked kernel on a simulated device reads for an element that it lacks.
  enum class StandIn { poison, high, low } stand_in = StandIn::poison;
  /// Stands in for the element, so that the kernel can run to its end.
  alignas(64) std::byte sink[max_element_size] = {};

  POLYKOS_FUNCTION void doubt(int where) { doubts[where % 32] = where; }

  /// For an index from an array of indices, which had it at `position`.
  POLYKOS_FUNCTION void file_listed(int where, Index position, Index wrong, Index rows) {
    file(where, row, wrong, {position, rows});
  }

  POLYKOS_FUNCTION void file(int where, int in_dimension, Index wrong, Interval right) {
    if (site != 0) return;
    dimension = in_dimension;
    index = wrong;
    allowed = right;
    site = where;
  }
};

}  // namespace pk::detail
