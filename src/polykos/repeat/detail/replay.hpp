#pragma once

#include <memory>
#include <span>
#include <vector>

#include <polykos/runtime/detail/group_state.hpp>

namespace pk::detail {

/// Operations that run again and again: as one graph or, where the host passes messages among
/// them, as a graph for each part in between.
class Replay {
 public:
  Replay(GroupState& group, std::vector<Operation> operations);
  Replay(const Replay&) = delete;
  Replay& operator=(const Replay&) = delete;

  void run() const;

 private:
  struct Part {
    std::span<const Operation> operations;
    /// Null where they are issued one by one.
    std::unique_ptr<Graph> graph;
  };

  GroupState& group_;
  std::vector<Operation> operations_;
  std::vector<Part> parts_;
};

}  // namespace pk::detail
