#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include <polykos/io/detail/checkpoint_item.hpp>

namespace pk::io::detail {

/// The XDMF file that shows a series' frames as the times of a grid. The last axis is x.
class Xdmf {
 public:
  /// Throws UsageError if `path` holds something else, and WriteError if it cannot be written.
  Xdmf(std::filesystem::path path, const std::filesystem::path& series, CheckpointLayout frame,
       const std::vector<std::vector<double>>& axes);

  /// Replaces the file, whole or not at all.
  void write(std::span<const Index> steps) const;

 private:
  std::filesystem::path path_;
  CheckpointLayout frame_;
  /// These are XML already.
  std::string dataset_;
  std::string mesh_;
};

}  // namespace pk::io::detail
