#pragma once

#include <polykos/runtime/group.hpp>

namespace pk {

/// The group of the fields that name none, and of the launches over Kokkos's policies. It is that
/// of this thread's innermost UseGroup or, without one, of the newest Runtime. A program that
/// starts Kokkos itself and has no Runtime gets this process's devices, until Kokkos::finalize.
Group default_group();

/// While it exists, a group is this thread's default.
class UseGroup {
 public:
  /// The group is this thread's default until the object is destroyed.
  explicit UseGroup(Group group);
  ~UseGroup();
  UseGroup(const UseGroup&) = delete;
  UseGroup& operator=(const UseGroup&) = delete;

 private:
  Group group_;
  const Group* outer_;
};

}  // namespace pk
