#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <vector>

#include <polykos/runtime/detail/operation.hpp>

namespace pk::detail {

class GroupState;

/// All that a call's operations depend on, apart from the arrays' splits. Empty if that is unknown.
using CallKey = std::vector<std::uint64_t>;

/// Its address stands for a type in a key.
template <class T>
inline char type_tag = 0;

inline std::uint64_t key_word(const void* address) {
  return reinterpret_cast<std::uintptr_t>(address);
}

template <class... Type>
CallKey key_of() {
  return {key_word(&type_tag<void(Type * ...)>)};
}

/// Whether each device waits for all the others within a call. Those waits take the host so long
/// that a graph pays at any size, and between any other work.
enum class Waits { few, all_to_all };

/// Scans and small calls that a program makes again and again outside `repeat`. Launching for each
/// device in turn can take longer than their work, so each becomes one graph.
class CallCache {
 public:
  /// Building a graph costs about as much as it saves in this many calls.
  static constexpr int calls_before_graph = 16;

  explicit CallCache(GroupState& group) : group_(group) {}

  /// Whether a call over so many items should have a key.
  bool takes(Index items, Waits waits) const;
  /// Runs `emit`, or launches what it emitted before. It must change nothing else that lasts.
  void run(CallKey key, Waits waits, const std::function<void()>& emit);
  /// For when a view may come to mean other memory.
  void forget() { entries_.clear(); }
  /// Sees every operation that is about to be issued. True if it keeps it for a graph instead.
  bool holds(Operation& operation);

 private:
  struct Entry {
    int calls = 0;
    std::unique_ptr<Graph> graph;
    /// Emptied of all but what the counters need, so that they keep no array alive.
    std::vector<Operation> operations;
    std::vector<std::weak_ptr<Buffer>> buffers;
  };

  Entry& entry_for(CallKey key);
  void build(Entry& entry, const std::function<void()>& emit);

  GroupState& group_;
  std::map<CallKey, Entry> entries_;
  std::vector<Operation>* held_ = nullptr;
  /// The frequent calls since any other work.
  int streak_ = 0;
};

}  // namespace pk::detail
