#pragma once

#include <array>
#include <span>
#include <string>
#include <utility>

#include <polykos/array/detail/array_shape.hpp>
#include <polykos/array/detail/partition.hpp>
#include <polykos/array/range.hpp>

namespace pk::detail {

/// Which device owns which box. The devices form a grid, in C order, with one axis for each split
/// dimension. An axis is a partition, whose devices are the positions along it.
class Decomposition {
 public:
  Decomposition(Partition rows) : partitions_{std::move(rows)} {}
  void add_axis(Partition partition) { partitions_[axes_++] = std::move(partition); }

  int axes() const { return axes_; }
  const Partition& axis(int which) const { return partitions_[which]; }
  Partition& axis(int which) { return partitions_[which]; }
  /// From one device to the next along an axis.
  int spacing(int which) const;
  int position(DeviceId device, int which) const {
    return axes_ == 1 ? device.index : device.index / spacing(which) % axis(which).devices();
  }
  /// The device that differs from this one only in its position along an axis.
  DeviceId moved(DeviceId device, int which, int to) const {
    return {device.index + (to - position(device, which)) * spacing(which)};
  }
  Interval part(DeviceId device, int which) const {
    return axis(which).rows_of({position(device, which)});
  }
  Box box_on(const ArrayShape& shape, DeviceId device) const;
  bool has_halos_on(DeviceId device) const;

  bool has_grid_of(const Decomposition& other) const;
  bool is_cut_like(const Decomposition& other) const;
  /// The same grid, where each layer of devices gets the sum of their weights.
  Decomposition resplit(std::span<const double> weights) const;
  /// For example "2x4".
  std::string grid_text() const;

  friend bool operator==(const Decomposition&, const Decomposition&) = default;

 private:
  std::array<Partition, most_split_axes> partitions_;
  int axes_ = 1;
};

/// Boxes for an array with several split dimensions, on the grid that `along` gives or leaves open.
/// They are made of bricks, which reductions add first. Bricks and grid depend on the extents of
/// the split dimensions alone, so that arrays which share those can run together. Throws UsageError
/// for a grid that does not fit the devices.
Decomposition boxes_for(const std::string& name, const ArrayShape& shape, const Along& along,
                        std::span<const double> weights, bool is_field = false);

/// Throws UsageError unless the grid that `along` gives can have so many devices.
void require_fitting_grid(const std::string& name, const Along& along, int devices);

}  // namespace pk::detail
