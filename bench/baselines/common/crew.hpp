#pragma once

#include <barrier>
#include <exception>
#include <functional>
#include <thread>
#include <utility>
#include <vector>

namespace pk::bench {

/// Threads that sleep between runs, so that starting them is not timed.
class Crew {
 public:
  Crew(int size, std::function<void(int)> work)
      : work_(std::move(work)), meeting_(size + 1), failures_(size) {
    for (int member = 0; member < size; ++member) {
      threads_.emplace_back([this, member] { serve(member); });
    }
  }

  ~Crew() {
    is_dismissed_ = true;
    meeting_.arrive_and_wait();
  }

  /// Calls `work(member)` on every thread, and waits.
  void run() {
    meeting_.arrive_and_wait();
    meeting_.arrive_and_wait();
    for (const std::exception_ptr& failure : failures_) {
      if (failure) std::rethrow_exception(failure);
    }
  }

 private:
  void serve(int member) {
    for (meeting_.arrive_and_wait(); !is_dismissed_; meeting_.arrive_and_wait()) {
      try {
        work_(member);
      } catch (...) {
        failures_[member] = std::current_exception();
      }
      meeting_.arrive_and_wait();
    }
  }

  std::function<void(int)> work_;
  std::barrier<> meeting_;
  std::vector<std::exception_ptr> failures_;
  bool is_dismissed_ = false;
  std::vector<std::jthread> threads_;
};

}  // namespace pk::bench
