#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include <polykos/runtime/detail/group_state.hpp>

namespace pk::detail {

/// Copies that each device makes on one queue, with as few kernels as can hold them.
class JoinedCopies {
 public:
  void add(Operation copy);
  void emit(GroupState& group);

 private:
  std::map<int, std::vector<Operation>> kernels_;
};

/// GroupState::transfer for regions with several planes. Long planes travel one by one. Short ones
/// are copied by a kernel where there is peer access, and packed for the way elsewhere.
void transfer_planes(GroupState& group, const std::string& label,
                     std::span<const Transfer> transfers);

/// GroupState::transfer for bytes that the next kernel needs before it can start. Where there is
/// peer access, a device fetches all of them with one kernel on its compute queue, which is
/// quicker than copy engines and their waits. No source may be a destination.
void transfer_between_kernels(GroupState& group, const std::string& label,
                              std::vector<Transfer> transfers);

}  // namespace pk::detail
