#include <polykos/io/checkpoint/deadline.hpp>

#include <algorithm>

#include <polykos/farm/interrupt.hpp>
#include <polykos/support/thread.hpp>

namespace pk::io::detail {

Deadline::Deadline(std::optional<Clock::time_point> time) {
  if (!time) return;
  // At once, or quick work could end before the thread has started.
  if (Clock::now() >= *time) InterruptWatch::fire(signal);
  const auto watch = [this, end = *time,
                      allowed = *time - Clock::now()](const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (!stop.stop_requested()) {
      const Clock::duration known = margin(allowed);
      if (Clock::now() >= end - known) return InterruptWatch::fire(signal);
      changed_.wait_until(lock, stop, end - known, [&] { return margin(allowed) != known; });
    }
  };
  timer_ = start_thread("keeping the time limit", watch);
}

void Deadline::note(Clock::duration& longest, Clock::duration taken) {
  const std::lock_guard lock(mutex_);
  longest = std::max(longest, taken);
  changed_.notify_one();
}

Deadline::Clock::duration Deadline::margin(Clock::duration allowed) const {
  // For ending the process, and for work that has not been timed yet.
  const auto spare = std::min<Clock::duration>(allowed / 10, std::chrono::minutes(1));
  // A running save has to end before the last one starts.
  return std::min(spare + longest_batch_ + 2 * longest_save_, allowed / 2);
}

}  // namespace pk::io::detail
