#pragma once

#include <cstdint>
#include <vector>

#include <polykos/support/index.hpp>

namespace pk::detail {

enum class Usage {
  read,
  write,
  /// A write that shares the bytes with other scatters: each element has one writer among them.
  scatter
};

/// Names an operation by its queue and its position there, counted from 1.
struct Ticket {
  int queue = 0;
  std::uint64_t sequence = 0;
};

/// Which queued operations last used which bytes of a buffer.
class UsageLog {
 public:
  struct Entry {
    Interval bytes;
    Usage usage = Usage::read;
    Ticket ticket;
  };

  /// Calls `visit` with each entry that a new use must come after.
  template <class Visit>
  void for_each_conflict(Interval bytes, Usage usage, Visit visit) const {
    for (const Entry& entry : entries_) {
      const bool compatible = entry.usage == usage && usage != Usage::write;
      if (!compatible && entry.bytes.overlaps(bytes)) visit(entry);
    }
  }

  /// Adds a use that comes after all its conflicts, and forgets what it makes redundant.
  void add(const Entry& use);

  template <class Predicate>
  void forget_if(Predicate is_settled) {
    std::erase_if(entries_, [&](const Entry& entry) { return is_settled(entry.ticket); });
  }

 private:
  std::vector<Entry> entries_;
};

}  // namespace pk::detail
