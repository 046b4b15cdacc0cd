#include <polykos/runtime/detail/usage_log.hpp>

namespace pk::detail {

void UsageLog::add(const Entry& use) {
  if (use.bytes.empty()) return;
  const std::size_t count = entries_.size();
  for (std::size_t k = 0; k < count; ++k) {
    const Entry old = entries_[k];
    const bool repeats = old.usage == use.usage && old.ticket.queue == use.ticket.queue;
    if ((use.usage != Usage::write && !repeats) || !old.bytes.overlaps(use.bytes)) continue;
    entries_[k].bytes.end = use.bytes.begin;
    if (use.bytes.end < old.bytes.end) {
      entries_.push_back({{use.bytes.end, old.bytes.end}, old.usage, old.ticket});
    }
  }
  std::erase_if(entries_, [](const Entry& entry) { return entry.bytes.empty(); });
  entries_.push_back(use);
}

}  // namespace pk::detail
