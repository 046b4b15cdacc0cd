#pragma once

#include <polykos/array/range.hpp>

namespace pk::detail {

/// How `parallel_for` lays teams over a box. Lanes run along the last dimension so that memory is
/// read in whole lines, and each lane takes several rows so that several loads are in flight.
struct ForLayout {
  /// `sms` is 0 for a simulated device.
  static ForLayout of(const Box& box, int rank, int team_size, int full_depth, int sms);

  Box box;
  int depth = 1;
  /// A team is 2^width_bits lanes along the last dimension and, at rank 3, 2^height_bits along the
  /// middle one. The rest of it is stacked over the rows.
  int width_bits = 0;
  int height_bits = 0;
  /// Where the first team starts in the last dimension: a little early, to align its lanes.
  Index first_column = 0;
  Index teams_across = 1;
  Index teams_in_plane = 1;
  Index teams = 0;
};

}  // namespace pk::detail
