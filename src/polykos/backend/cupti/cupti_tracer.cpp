#include <pthread.h>

#include <chrono>
#include <condition_variable>
#include <csignal>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>

#include <polykos/backend/cupti/activity.hpp>
#include <polykos/backend/cupti/call_log.hpp>
#include <polykos/backend/cupti/cupti_tracer.hpp>
#include <polykos/backend/cupti/host_calls.hpp>
#include <polykos/backend/cupti/records.hpp>
#include <polykos/support/thread.hpp>

namespace pk::detail::cupti {
namespace {

constexpr std::chrono::milliseconds writing_period{50};

/// A thread that takes none of the program's signals.
template <class Body>
std::jthread start_without_signals(Body body) {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  const auto restore = [](const sigset_t* mask) { pthread_sigmask(SIG_SETMASK, mask, nullptr); };
  const std::unique_ptr<sigset_t, decltype(restore)> restorer(&before, restore);
  return start_thread("writing the trace", std::move(body));
}

/// The program's threads only note what happens. A thread of our own turns that into text.
class CuptiTracer final : public Tracer {
 public:
  CuptiTracer(const TraceTarget& target, bool has_started)
      : Tracer(target, true),
        calls_(std::in_place),
        activity_(std::in_place, has_started),
        records_(*this),
        writer_thread_(start_without_signals([this] { keep_writing(); })) {}

  ~CuptiTracer() override { CuptiTracer::close(); }

  void read_annotations_with(AnnotationPtr (*reader)()) override {
    HostCalls::read_annotations_with(reader);
  }

  void close() override {
    {
      const std::lock_guard lock(closing_mutex_);
      if (std::exchange(is_closing_, true)) return;
    }
    closing_.notify_one();
    writer_thread_.join();
    calls_.reset();
    write_pending(true);
    activity_.reset();
    Tracer::close();
  }

 private:
  void keep_writing() {
    const auto rests_until_closing = [this] {
      std::unique_lock lock(closing_mutex_);
      return closing_.wait_for(lock, writing_period, [this] { return is_closing_; });
    };
    while (!rests_until_closing()) write_pending(false);
  }

  void write_pending(bool is_last) {
    count_dropped(
        activity_->read(is_last, [this](auto records) { records_.write(std::move(records)); }));
    write_logged_calls(*this);
    flush();
  }

  std::optional<HostCalls> calls_;
  std::optional<Activity> activity_;
  Records records_;
  std::mutex closing_mutex_;
  std::condition_variable closing_;
  bool is_closing_ = false;
  std::jthread writer_thread_;
};

}  // namespace

std::shared_ptr<Tracer> open_tracer(const TraceTarget& target, bool has_started) {
  return std::make_shared<CuptiTracer>(target, has_started);
}

}  // namespace pk::detail::cupti
