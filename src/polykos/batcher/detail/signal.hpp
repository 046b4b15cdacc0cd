#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>

#include <polykos/backend/device_info.hpp>

namespace pk::detail {

/// Lets threads wait for each other as a group's `Wait` says. Notifying costs one load unless
/// somebody sleeps. Conditions must read sequentially consistent atomics, or take a lock.
class Signal {
 public:
  explicit Signal(Wait wait) : wait_(wait) {}

  template <class Condition>
  void await(const Condition& is_met) {
    if (is_met() || poll(is_met)) return;
    std::unique_lock lock(mutex_);
    ++sleepers_;
    changed_.wait(lock, is_met);
    --sleepers_;
  }

  void notify() {
    if (sleepers_ == 0) return;
    // A sleeper that has tested its condition holds the lock until it can hear us.
    { const std::lock_guard lock(mutex_); }
    changed_.notify_all();
  }

 private:
  // A small batch takes less time than waking a thread, so the default yields for a while first.
  template <class Condition>
  bool poll(const Condition& is_met) const {
    using Clock = std::chrono::steady_clock;
    if (wait_ == Wait::block) return false;
    const Clock::time_point bedtime = Clock::now() + std::chrono::microseconds(200);
    while (wait_ != Wait::automatic || Clock::now() < bedtime) {
      if (wait_ != Wait::spin) std::this_thread::yield();
      if (is_met()) return true;
    }
    return false;
  }

  Wait wait_;
  std::atomic<int> sleepers_{0};
  std::mutex mutex_;
  std::condition_variable changed_;
};

}  // namespace pk::detail
