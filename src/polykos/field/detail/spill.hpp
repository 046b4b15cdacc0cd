#pragma once

#include <string>
#include <vector>

#include <polykos/array/detail/resource.hpp>

namespace pk::detail {

/// Takes what a kernel writes to copies of some rows to the rows' owners. They keep the rows as
/// they were before the kernel, and accept each element of a copy that then differs.
class Spill {
 public:
  struct Copied {
    Interval rows;
    Region own;
    Region copy;
  };

  Spill(const Resource& field, Index element_bytes)
      : field_(field), element_bytes_(element_bytes) {}

  /// Call before the kernel, with the copies fresh.
  void begin(std::vector<Copied> all);
  void deliver(const std::string& kernel);

 private:
  /// On the owner, with the planes end to end.
  Region room(std::size_t which, const Region& like);

  const Resource& field_;
  Index element_bytes_;
  std::vector<Copied> all_;
  /// Two for each copy: the rows before the kernel, and the copy after it.
  std::vector<BufferPtr> rooms_;
};

}  // namespace pk::detail
