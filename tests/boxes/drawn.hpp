#pragma once

#include "stencil/serial.hpp"
#include "support/devices.hpp"

namespace pk::test {

/// Two or three of three dimensions, on the library's grid or on one that is drawn.
inline Along drawn_boxes(const Case& drawn) {
  constexpr Along choices[] = {{0, 1, 2}, {0, 1, 2}, {0, 1}, {1, 2}, {0, 2}};
  Along along = choices[drawn.pick(5, 40)];
  if (drawn.pick(3, 41) == 0) return along;
  along.grid = {1, 1, along.third < 0 ? 0 : 1};
  int left = drawn.group.size();
  for (int factor = 2; left > 1;) {
    if (left % factor != 0) {
      ++factor;
      continue;
    }
    along.grid[drawn.pick(along.third < 0 ? 2 : 3, 42 + left)] *= factor;
    left /= factor;
  }
  return along;
}

inline SerialGrid<3> drawn_cells(const Case& drawn, Index least = 1) {
  SerialGrid<3> cells{{drawn.rows, least + drawn.pick(20, 1), least + drawn.pick(20, 2)}};
  for (int dimension = 0; dimension < 3; ++dimension) {
    cells.ends[dimension] = static_cast<Ends>(drawn.pick(2, 3 + dimension));
  }
  return cells;
}

inline Halo halo_for(const SerialGrid<3>& cells, Index width) {
  Halo halo{width};
  for (int dimension = 0; dimension < 3; ++dimension) {
    if (cells.ends[dimension] != Ends::periodic) continue;
    halo.periodic_dimensions |= halo.periodic_in(dimension).periodic_dimensions;
  }
  return halo;
}

}  // namespace pk::test
