#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include <polykos/exchange/ghosts.hpp>
#include <polykos/particles/detail/migration.hpp>

namespace pk::detail {

/// A CellGrid of any dimension.
struct GridFacts {
  std::span<const double> lower;
  std::span<const double> upper;
  std::span<const Index> cells;
  std::span<const Ends> ends;
  int reach = 1;
};

/// The state behind Cells. A *plane* is the cells with one first index, and cells are numbered in C
/// order. As a resource, it is the first row of each cell in the planes that a device's particles
/// reach. Beyond a periodic end, both cells and rows go on counting.
class CellsState final : public Resource {
 public:
  CellsState(const Group& group, const std::string& name, const GridFacts& grid);

  /// Each particle's cell.
  const std::shared_ptr<ArrayState>& keys() const { return keys_; }
  /// Gives the keys the arrays' rows, for a kernel to fill.
  void begin_binning(Arrays arrays);
  [[noreturn]] void throw_outside(const ArrayState& array, Index row,
                                  std::span<const double> position) const;
  void finish_binning(Arrays arrays);
  Ghosts ghosts(const Split& split);

  Window window(const ViewSpec& spec, DeviceId device, Interval rows) const override;
  void prepare() const override;
  void follow_rebalance() override;

 private:
  struct GridPlan {
    Partition rows;
    /// What each device gets.
    std::vector<Interval> reached;
    std::shared_ptr<ArrayState> indices;
    Ghosts ghosts;
  };

  void index_cells();
  void widen_halos(Arrays arrays);
  /// The cells whose starts a device has.
  Interval cells_on(DeviceId device) const;
  Region starts_on(DeviceId device) const;
  /// The rows of a grid's array that a device's particles may touch.
  Interval grid_rows_on(DeviceId device) const;
  void list_rows(GridPlan& plan) const;

  std::string bounds_text_;
  Index planes_;
  Index plane_cells_ = 1;
  Ends ends_;
  Index reach_;
  /// Whether neighbours beyond the ends are in halos. Too few planes are all neighbours instead.
  bool wraps_;
  std::shared_ptr<ArrayState> keys_;
  /// How the keys were split when the rest was found.
  Partition indexed_rows_;
  /// For each device, from its first particle's cell to its last's.
  std::vector<Interval> occupied_;
  PerDevice<BufferPtr> starts_;
  std::vector<GridPlan> grid_plans_;
  bool is_binned_ = false;
};

}  // namespace pk::detail
