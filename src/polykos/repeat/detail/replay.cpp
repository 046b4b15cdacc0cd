#include <algorithm>
#include <utility>

#include <polykos/repeat/detail/replay.hpp>

namespace pk::detail {
namespace {

bool is_on_host(const Operation& operation) {
  return std::holds_alternative<HostWork>(operation.action);
}

bool is_kernel(const Operation& operation) {
  return std::holds_alternative<Work>(operation.action);
}

/// An edge that runs beside its interior.
bool is_side_kernel(const Operation& operation) {
  return is_kernel(operation) && operation.queue.lane != Lane::compute;
}

}  // namespace

Replay::Replay(GroupState& group, std::vector<Operation> operations)
    : group_(group), operations_(std::move(operations)) {
  std::erase_if(operations_, [&](const Operation& operation) {
    return !group.is_local(operation.queue.device);
  });
  const bool has_messages = std::ranges::any_of(operations_, is_on_host);
  for (auto first = operations_.begin(); first != operations_.end();) {
    const auto last = std::find_if(first, operations_.end(), is_on_host);
    const std::span<const Operation> part(first, last);
    // The host can only wait for a whole graph, and these are meant to go on during the messages.
    const bool overlaps =
        has_messages && (std::ranges::any_of(part, is_side_kernel) ||
                         (last != operations_.end() && std::get<HostWork>(last->action).has_more));
    // Measured: a graph of a few copies is slower than the copies.
    const bool is_worthwhile = !has_messages || std::ranges::count_if(part, is_kernel) > 2;
    parts_.push_back({part, is_worthwhile && !overlaps ? group.try_capture(part) : nullptr});
    if (last == operations_.end()) break;
    first = last + 1;
    parts_.push_back({{last, first}, nullptr});
  }
}

void Replay::run() const {
  for (const auto& [operations, graph] : parts_) {
    if (graph) {
      group_.executor().replay(*graph, operations);
    } else {
      for (const Operation& operation : operations) group_.executor().issue(operation);
    }
  }
}

}  // namespace pk::detail
