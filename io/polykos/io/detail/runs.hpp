#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include <polykos/io/detail/shape.hpp>

namespace pk::io::detail {

/// Where the bytes of a box, taken in C order, lie in a contiguous dataset: in runs of one length.
class Runs {
 public:
  Runs(std::span<const Index> shape, const Box& box, Index element_bytes);
  /// All of a dataset of so many bytes.
  explicit Runs(Index bytes) : run_bytes_(bytes) {}

  /// Calls `visit(offset in the dataset, some of the bytes)` for bytes that start at this position
  /// in the box.
  template <class Byte, class Visit>
  void for_each(Index position, std::span<Byte> bytes, const Visit& visit) const {
    while (!bytes.empty()) {
      const Index within = position % run_bytes_;
      const Index size = std::min(run_bytes_ - within, std::ssize(bytes));
      visit(offset_of(position / run_bytes_) + within, bytes.first(size));
      position += size;
      bytes = bytes.subspan(size);
    }
  }

 private:
  struct Dimension {
    Index extent;
    Index stride;
  };

  Index offset_of(Index run) const;

  Index corner_ = 0;
  Index run_bytes_;
  /// Those that the runs do not cover, the fastest first.
  std::vector<Dimension> outer_;
};

}  // namespace pk::io::detail
