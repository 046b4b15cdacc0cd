#pragma once

#include <string>
#include <vector>

#include <polykos/array/detail/array_state.hpp>
#include <polykos/exchange/detail/row_moves.hpp>

namespace pk::detail {

/// Takes what a kernel writes to an array's halos to the rows' owners. They keep the rows as they
/// were before the kernel, and accept each element of a halo that then differs.
class Spill {
 public:
  explicit Spill(const ArrayState& array) : array_(array) {}

  /// Call before the kernel, with the halos fresh.
  void begin();
  void deliver(const std::string& kernel) const;

 private:
  struct Return {
    RowMove move;
    /// Both are on the owner, with their planes end to end.
    Region before;
    Region after;
  };

  void plan();

  const ArrayState& array_;
  Partition planned_for_;
  std::vector<Return> returns_;
};

}  // namespace pk::detail
