#pragma once

#include <chrono>
#include <condition_variable>
#include <csignal>
#include <mutex>
#include <optional>
#include <thread>

namespace pk::io::detail {

/// Fires the InterruptWatch early enough for a run to finish its batch of steps and be saved by a
/// given time. Any thread may use it.
class Deadline {
 public:
  using Clock = std::chrono::steady_clock;
  /// What it fires. No watch catches the real one.
  static constexpr int signal = SIGALRM;

  /// With no time, it never fires.
  explicit Deadline(std::optional<Clock::time_point> time);

  /// These tell it how long the work takes. It leaves room for the longest of each.
  void note_batch(Clock::duration taken) { note(longest_batch_, taken); }
  void note_save(Clock::duration taken) { note(longest_save_, taken); }

 private:
  void note(Clock::duration& longest, Clock::duration taken);
  Clock::duration margin(Clock::duration allowed) const;

  std::mutex mutex_;
  std::condition_variable_any changed_;
  Clock::duration longest_batch_{};
  Clock::duration longest_save_{};
  std::jthread timer_;
};

}  // namespace pk::io::detail
