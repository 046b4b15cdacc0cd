#include <polykos/io/detail/runs.hpp>

namespace pk::io::detail {

Runs::Runs(std::span<const Index> shape, const Box& box, Index element_bytes)
    : run_bytes_(element_bytes) {
  Index stride = element_bytes;
  for (std::size_t dimension = shape.size(); dimension-- > 0; stride *= shape[dimension]) {
    corner_ += box.start[dimension] * stride;
    if (run_bytes_ == stride) {
      run_bytes_ *= box.extents[dimension];
    } else {
      outer_.push_back({box.extents[dimension], stride});
    }
  }
}

Index Runs::offset_of(Index run) const {
  Index offset = corner_;
  for (const auto& [extent, stride] : outer_) {
    offset += run % extent * stride;
    run /= extent;
  }
  return offset;
}

}  // namespace pk::io::detail
