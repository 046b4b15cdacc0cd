#pragma once

#include <span>
#include <string>
#include <vector>

#include <polykos/array/shape.hpp>
#include <polykos/runtime/group.hpp>

#include "command/common/command.hpp"

namespace pk::command {

/// `--grid`, for a workload whose results do not depend on the dimensions that are split.
class GridOption {
 public:
  /// Throws UsageError unless it is absent, `auto`, or numbers such as 2x4.
  explicit GridOption(const Arguments& arguments);

  bool is_given() const { return !text_.empty(); }
  /// Throws UsageError for a grid that does not fit the field or the devices.
  Along split_of(std::span<const Index> shape, const Group& group) const;

 private:
  std::string text_;
  /// Empty where the library picks.
  std::vector<int> counts_;
};

/// The devices along each dimension, as `--grid` takes them.
std::string grid_text(const Along& along, int rank, int devices);

}  // namespace pk::command
