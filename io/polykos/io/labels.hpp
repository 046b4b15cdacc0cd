#pragma once

#include <memory>
#include <vector>

#include <polykos/io/reader.hpp>

namespace pk::io {
namespace detail {
struct LabelSource;
}

/// What an input says about its values: attributes such as `units`, dimension scales, and the
/// variables that CF's `coordinates`, `grid_mapping` and `bounds` name. `Writer::label` gives them
/// to an output. Only an HDF5 dataset has any. It keeps the input open.
class Labels {
 public:
  /// Those of the reader's dataset.
  explicit Labels(const Reader& input);

  /// The coordinates along each axis. An axis that has none, or no finite ones, has an empty list.
  const std::vector<std::vector<double>>& axes() const { return axes_; }

 private:
  friend detail::LabelSource;

  std::shared_ptr<const detail::LabelSource> source_;
  std::vector<std::vector<double>> axes_;
};

}  // namespace pk::io
