#pragma once

#include <atomic>
#include <exception>
#include <mutex>
#include <thread>

#include <polykos/channels/tile_store.hpp>
#include <polykos/farm/collector.hpp>

namespace pk::channels::detail {

/// Takes the tiles of every rank's threads to the store, one at a time.
template <class T>
class TileSink {
 public:
  TileSink(const Ranks& ranks, TileStore<T>& store)
      : ranks_(ranks), store_(store), collector_(ranks, [this](Index subject, auto bytes) {
          const std::lock_guard lock(mutex_);
          if (failure_) std::rethrow_exception(failure_);
          Index answer = -1;
          note_failure_of([&] { answer = store_.take_message(subject, bytes); });
          return answer;
        }) {}

  /// For any thread. False once it should stop, after a failure or a signal anywhere.
  bool publish(const Tile<T>& tile) {
    const std::lock_guard lock(mutex_);
    if (failure_) return false;
    note_failure_of([&] {
      if (ranks_.rank() == 0) return store_.add(tile);
      store_.deliver(collector_, tile);
      if (collector_.is_halted()) is_stopping_ = true;
    });
    return !should_stop();
  }

  /// For any thread.
  void fail(const std::exception_ptr& error) {
    const std::lock_guard lock(mutex_);
    if (!failure_) failure_ = error;
    is_stopping_ = true;
  }

  /// Rank 0 takes the other ranks' messages for as long as some of its own threads run.
  void serve_while(const std::atomic<Index>& running) {
    if (ranks_.rank() != 0 || ranks_.size() == 1) return;
    try {
      while (running > 0 && !should_stop()) {
        if (!collector_.poll()) std::this_thread::sleep_for(Collector::poll_interval);
        if (collector_.is_halted()) is_stopping_ = true;
      }
    } catch (...) {
      fail(std::current_exception());
    }
  }

  /// For when this rank's threads have ended. Waits for the other ranks and the last save, and
  /// throws after a failure or a signal.
  void finish() {
    const auto check = [&] {
      if (failure_) std::rethrow_exception(failure_);
    };
    check();
    collector_.finish([&] { return should_stop(); });
    check();
    store_.finish(is_stopping_);
  }

 private:
  bool should_stop() {
    if (store_.saves().is_signalled()) is_stopping_ = true;
    return is_stopping_;
  }

  // Called under the lock, because no other thread may use a writer that has failed.
  template <class Action>
  void note_failure_of(const Action& action) {
    try {
      action();
    } catch (...) {
      failure_ = std::current_exception();
      is_stopping_ = true;
    }
  }

  const Ranks& ranks_;
  TileStore<T>& store_;
  /// On rank 0 only the calling thread uses it. Elsewhere the lock guards it.
  Collector collector_;
  std::mutex mutex_;
  std::exception_ptr failure_;
  std::atomic<bool> is_stopping_{false};
};

}  // namespace pk::channels::detail
