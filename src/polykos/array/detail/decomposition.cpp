#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <functional>
#include <limits>
#include <vector>

#include <polykos/array/detail/decomposition.hpp>
#include <polykos/support/error.hpp>

namespace pk::detail {
namespace {

/// A number for each axis, and 1 for those that are missing.
using PerAxis = std::array<Index, most_split_axes>;

Index product_of(const PerAxis& sides) { return sides[0] * sides[1] * sides[2]; }

// Small bricks balance many devices, and large ones are quicker to add.
PerAxis brick_for(const PerAxis& extents) {
  constexpr Index size_at_full_speed = 8192;
  constexpr Index fewest_bricks = Index{1} << 14;
  constexpr Index most_bricks = Index{1} << 21;
  constexpr Index most_along_an_axis = Index{1} << 15;
  PerAxis sides{};
  std::ranges::transform(extents, sides.begin(), [](Index extent) {
    return static_cast<Index>(std::bit_ceil<std::uint64_t>(extent));
  });
  const Index all = product_of(sides);
  const Index smallest = std::clamp<Index>(all / 256, 1, 64);
  const Index wanted =
      std::max(std::clamp(all / fewest_bricks, smallest, size_at_full_speed), all / most_bricks);
  while (product_of(sides) > wanted) {
    const auto longest = std::ranges::max_element(sides) - sides.begin();
    if (2 * extents[longest] > most_along_an_axis * sides[longest]) break;
    sides[longest] /= 2;
  }
  return sides;
}

/// Of the largest box, in elements to compute.
double cost_of(const PerAxis& grid, const PerAxis& extents, const PerAxis& brick) {
  constexpr double cost_of_a_halo_element = 16;
  PerAxis sides{};
  for (int axis = 0; axis < most_split_axes; ++axis) {
    const Index bricks = divide_up(divide_up(extents[axis], brick[axis]), grid[axis]);
    sides[axis] = std::clamp<Index>(extents[axis], 1, std::max<Index>(bricks, 1) * brick[axis]);
  }
  Index halo = 0;
  for (int axis = 0; axis < most_split_axes; ++axis) {
    halo += std::min<Index>(grid[axis] - 1, 2) * (product_of(sides) / sides[axis]);
  }
  return static_cast<double>(product_of(sides)) +
         cost_of_a_halo_element * static_cast<double>(halo);
}

/// Of equal grids, the one with more devices along the earlier axes.
PerAxis best_grid(const PerAxis& given, const PerAxis& extents, const PerAxis& brick, int devices) {
  std::vector<Index> divisors;
  for (Index divisor = 1; divisor * divisor <= devices; ++divisor) {
    if (devices % divisor == 0) divisors.insert(divisors.end(), {divisor, devices / divisor});
  }
  std::ranges::sort(divisors, std::greater{});
  PerAxis best{};
  double least = std::numeric_limits<double>::infinity();
  for (const Index first : divisors) {
    for (const Index second : divisors) {
      const PerAxis grid{first, second, devices / first / second};
      const bool fits = std::ranges::equal(
          grid, given, [](Index count, Index wanted) { return wanted == 0 || count == wanted; });
      if (!fits || product_of(grid) != devices) continue;
      const double cost = cost_of(grid, extents, brick);
      if (cost >= least) continue;
      least = cost;
      best = grid;
    }
  }
  return best;
}

std::vector<double> layer_weights(std::span<const double> weights, Index spacing, Index layers) {
  std::vector<double> sums(layers, 1.0);
  if (is_even(weights)) return sums;
  std::ranges::fill(sums, 0.0);
  for (Index device = 0; device < std::ssize(weights); ++device) {
    sums[device / spacing % layers] += weights[device];
  }
  return sums;
}

}  // namespace

int Decomposition::spacing(int which) const {
  int devices = 1;
  for (int later = which + 1; later < axes_; ++later) devices *= axis(later).devices();
  return devices;
}

Box Decomposition::box_on(const ArrayShape& shape, DeviceId device) const {
  Box box{.rank = shape.rank, .split = shape.split};
  for (int dimension = 0; dimension < shape.rank; ++dimension) {
    const int which = shape.axis_of(dimension);
    box.along[dimension] = which < 0 ? Interval{0, shape.extents[dimension]} : part(device, which);
  }
  return box;
}

bool Decomposition::has_halos_on(DeviceId device) const {
  for (int which = 0; which < axes_; ++which) {
    if (!axis(which).has_halos_on({position(device, which)})) return false;
  }
  return true;
}

bool Decomposition::has_grid_of(const Decomposition& other) const {
  return std::ranges::equal(partitions_, other.partitions_, {}, &Partition::devices,
                            &Partition::devices);
}

bool Decomposition::is_cut_like(const Decomposition& other) const {
  return std::ranges::equal(partitions_, other.partitions_, &Partition::is_cut_like);
}

Decomposition Decomposition::resplit(std::span<const double> weights) const {
  if (axes_ == 1) return axis(0).resplit(weights);
  Decomposition result = *this;
  for (int which = 0; which < axes_; ++which) {
    result.axis(which) =
        axis(which).resplit(layer_weights(weights, spacing(which), axis(which).devices()));
  }
  return result;
}

std::string Decomposition::grid_text() const {
  std::string text = std::to_string(axis(0).devices());
  for (int which = 1; which < axes_; ++which) text += fmt::format("x{}", axis(which).devices());
  return text;
}

void require_fitting_grid(const std::string& name, const Along& along, int devices) {
  const int axes = along.third >= 0 ? 3 : along.second >= 0 ? 2 : 1;
  int left = devices;
  int shown = axes;
  bool fits = true;
  bool is_open = false;
  for (int axis = 0; axis < most_split_axes; ++axis) {
    const int count = along.grid[axis];
    is_open |= count == 0 && axis < axes;
    if (count == 0) continue;
    shown = std::max(shown, axis + 1);
    fits = fits && count > 0 && left % count == 0;
    if (fits) left /= count;
  }
  if (fits && shown == axes && (left == 1 || is_open)) return;
  throw UsageError(fmt::format(
      "'{}' cannot lie on the grid {}: it needs a number for each of its {} split dimensions, and "
      "their product must be the number of devices, {}",
      name, fmt::join(std::span(along.grid.data(), shown), "x"), axes, devices));
}

Decomposition boxes_for(const std::string& name, const ArrayShape& shape, const Along& along,
                        std::span<const double> weights, bool is_field) {
  const auto devices = static_cast<int>(weights.size());
  box_of(shape.extents, fmt::format("array '{}'", name));
  require_fitting_grid(name, along, devices);
  PerAxis extents{1, 1, 1};
  PerAxis given{1, 1, 1};
  for (int axis = 0; axis < shape.axes(); ++axis) {
    extents[axis] = shape.extents[shape.dimension_of(axis)];
    given[axis] = along.grid[axis];
  }
  const PerAxis brick = brick_for(extents);
  // Only a line of devices can follow any balance.
  const bool is_open = along.grid == Along{}.grid;
  if (is_open && !is_even(weights) && extents[0] / brick[0] >= devices) given = {devices, 1, 1};
  const PerAxis grid = best_grid(given, extents, brick, devices);

  Index spacing = devices;
  const auto partition_along = [&](int axis) {
    SplitRule rule{.rows = extents[axis], .brick = brick[axis]};
    if (is_field) rule.family.root_rows = std::max<Index>(rule.rows, 1);
    spacing /= grid[axis];
    return Partition(rule, layer_weights(weights, spacing, grid[axis]));
  };
  Decomposition boxes(partition_along(0));
  for (int axis = 1; axis < shape.axes(); ++axis) boxes.add_axis(partition_along(axis));
  return boxes;
}

}  // namespace pk::detail
