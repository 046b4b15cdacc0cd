#include <algorithm>
#include <utility>

#include <polykos/runtime/detail/call_cache.hpp>
#include <polykos/runtime/detail/group_state.hpp>

namespace pk::detail {

bool CallCache::takes(Index items, Waits waits) const {
  constexpr Index most_items_a_device = Index{1} << 17;
  const bool pays = waits == Waits::all_to_all || items <= most_items_a_device * group_.size();
  return group_.size() > 1 && pays && group_.step() == nullptr && !group_.spans_ranks() &&
         group_.may_use_graphs();
}

bool CallCache::holds(Operation& operation) {
  if (held_ != nullptr) {
    held_->push_back(std::move(operation));
    return true;
  }
  streak_ = 0;
  return false;
}

CallCache::Entry& CallCache::entry_for(CallKey key) {
  constexpr std::size_t most_entries = 1024;
  if (entries_.size() >= most_entries) {
    std::erase_if(entries_, [](const auto& entry) { return !entry.second.graph; });
    if (entries_.size() >= most_entries / 2) entries_.clear();
  }
  key.push_back(group_.layout_version());
  Entry& entry = entries_[std::move(key)];
  if (std::ranges::any_of(entry.buffers, &std::weak_ptr<Buffer>::expired)) entry = {};
  return entry;
}

void CallCache::run(CallKey key, Waits waits, const std::function<void()>& emit) {
  constexpr int long_streak = 4;
  // A call within one that is becoming a graph joins that graph.
  if (key.empty() || held_ != nullptr) return emit();
  Entry& entry = entry_for(std::move(key));
  entry.calls = std::min(entry.calls + 1, calls_before_graph);
  if (entry.calls < calls_before_graph) return emit();
  const int streak = std::min(streak_ + 1, long_streak);
  // A graph waits for every queue, and every queue for it. Between other work, that does not pay.
  if (waits == Waits::few && streak < long_streak && group_.executor().busy_queues() > 1) {
    emit();
  } else {
    if (!entry.graph) build(entry, emit);
    if (entry.graph) group_.executor().replay(*entry.graph, entry.operations);
  }
  streak_ = streak;
}

// Without a graph, it issues the operations.
void CallCache::build(Entry& entry, const std::function<void()>& emit) {
  std::vector<Operation> operations;
  held_ = &operations;
  try {
    emit();
  } catch (...) {
    held_ = nullptr;
    throw;
  }
  held_ = nullptr;
  if (!operations.empty()) entry.graph = group_.try_capture(operations);
  if (!entry.graph) {
    for (const Operation& operation : operations) group_.executor().issue(operation);
    return;
  }
  for (Operation& operation : operations) {
    for (const Access& use : std::exchange(operation.accesses, {})) {
      entry.buffers.emplace_back(use.region.buffer);
    }
    if (Work* work = std::get_if<Work>(&operation.action)) *work = nullptr;
  }
  entry.operations = std::move(operations);
}

}  // namespace pk::detail
