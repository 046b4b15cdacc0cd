#pragma once

#include <map>
#include <string>

#include <polykos/kernels/detail/launch.hpp>

// A reduction over boxes first adds up each brick, and a box is made of whole bricks. Their values
// then gather, in C order, on the first device of each layer of the grid. There they are the rows
// of an ordinary reduction. So no step's order depends on the grid, and a device sends them once.
namespace pk::detail {

/// A device's bricks along one dimension of a range.
struct BrickAxis {
  Interval range;
  /// A dimension that is not split lies whole in every brick.
  Index side = 0;
  Index first = 0;
  unsigned count = 1;
  /// From one brick's value to the next one's.
  Index stride = 0;
};

class BrickSums {
 public:
  /// From now on the launch's partition is that of the gathered values.
  BrickSums(const Launch& launch, Index value_bytes);

  /// How many bricks the device has.
  Index count_on(DeviceId device) const { return bricks_on(device, 0).size(); }
  BrickAxis axis_on(DeviceId device, int dimension) const;
  /// It holds the device's own values, and those that it gathers.
  const Region& values_on(DeviceId device) const { return values_.at(device.index); }
  /// Call once the kernels are queued that leave the values.
  void gather(const std::string& label) const;
  Tiling tiling() const;

 private:
  /// Once those of the last `gathered` axes have come together.
  Box bricks_on(DeviceId device, int gathered) const;
  /// Along how many of the last axes, all but the grid's first, the device is the first.
  int axes_led_by(DeviceId device) const;
  BoxPlace place_of(DeviceId device, const Box& bricks) const;

  const Launch& launch_;
  const Decomposition& boxes_;
  Index value_bytes_;
  Index sides_[most_split_axes] = {1, 1, 1};
  Index counts_[most_split_axes] = {1, 1, 1};
  std::map<int, Region> values_;
};

}  // namespace pk::detail
