#pragma once

#include <array>
#include <string>
#include <vector>

#include <polykos/array/detail/shards.hpp>

// The halos of boxes. Edges and corners need no messages of their own: the axes take turns, and
// each sends along the halos that the earlier ones have brought.
namespace pk::detail {

struct BoxHalo {
  /// For each axis. A width may be 0.
  std::array<Halo, most_split_axes> along{};
  bool has_corners = false;

  static BoxHalo of(const Halo& halo, const ArrayShape& shape);
};

struct BoxMove {
  DeviceId from;
  Box box;
  DeviceId to;
  /// The same elements as the receiver numbers them, which differs across a periodic end.
  Box box_there;
};

/// The rounds of an exchange, with those moves that have an end on a `local` device.
std::vector<std::vector<BoxMove>> plan_box_halo(const ArrayShape& shape, const Decomposition& boxes,
                                                const BoxHalo& halo, Interval local);

/// Fills the halos of shards that have one split dimension or several.
void move_halo(const std::string& label, const Shards& shards, const BoxHalo& halo);

}  // namespace pk::detail
