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
    const std::span<const Operation> stretch(first, last);
    // The host can only wait for a whole graph, and these are meant to go on during the messages.
    const bool overlaps =
        has_messages && (std::ranges::any_of(stretch, is_side_kernel) ||
                         (last != operations_.end() && std::get<HostWork>(last->action).has_more));
    // Measured: a graph of a few copies is slower than the copies.
    const bool is_worthwhile = !has_messages || std::ranges::count_if(stretch, is_kernel) > 2;
    stretches_.push_back(
        {stretch, is_worthwhile && !overlaps ? group.try_capture(stretch) : nullptr});
    if (last == operations_.end()) break;
    first = last + 1;
    stretches_.push_back({{last, first}, nullptr});
  }
}

void Replay::run() const {
  for (const auto& [operations, graph] : stretches_) {
    if (graph) {
      group_.executor().replay(*graph, operations);
    } else {
      for (const Operation& operation : operations) group_.executor().issue(operation);
    }
  }
}

}  // namespace pk::detail
