#pragma once

#include <limits>
#include <optional>
#include <vector>

#include <polykos/array/shape.hpp>

namespace pk {

/// How far `stencil_steps` goes, and what lies beyond the ends.
struct StencilOptions {
  /// How many steps to take or, with a tolerance, the most.
  Index steps = 0;
  /// One for each dimension. If empty, all have the ends of the first field's halo. Cells within
  /// the radius of a fixed end keep their values.
  std::vector<Ends> ends{};
  /// Stops after the first step that changes no element by more than this. The call then waits.
  std::optional<double> tolerance{};
  /// Finds the last step's largest change, as a tolerance also does. The call then waits.
  bool measures_change = false;
  /// How many steps to fuse, as far as they fit. With 0 the library picks. No bit depends on it.
  int depth = 0;
};

/// What `stencil_steps` has done.
struct StencilResult {
  /// How many steps it took.
  Index steps = 0;
  /// Of any element in the last step. NaN if one is, and if no step was measured.
  double largest_change = std::numeric_limits<double>::quiet_NaN();
  /// The most steps that one kernel could take.
  int depth = 1;
};

}  // namespace pk
