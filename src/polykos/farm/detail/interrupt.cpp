#include <array>
#include <atomic>
#include <csignal>
#include <cstdint>
#include <ctime>
#include <mutex>
#include <span>

#include <polykos/farm/interrupt.hpp>

namespace pk {
namespace {

constexpr std::int64_t never = -1;
constexpr std::int64_t second = 1'000'000'000;

struct Watched {
  int signal;
  const char* name;
  int watchers = 0;
  struct sigaction previous {};
};

std::atomic<std::int64_t> fired_at{never};
std::atomic<int> first_signal{0};
std::mutex mutex;
// Every watch counts in the first.
std::array<Watched, 6> watched{{{SIGINT, "SIGINT"},
                                {SIGTERM, "SIGTERM"},
                                {SIGUSR1, "SIGUSR1"},
                                {SIGUSR2, "SIGUSR2"},
                                {SIGXCPU, "SIGXCPU"},
                                {SIGHUP, "SIGHUP"}}};

std::span<Watched> watched_for(InterruptWatch::Signals signals) {
  return std::span(watched).first(signals == InterruptWatch::Signals::keyboard ? 1
                                                                               : watched.size());
}

// Tools such as `timeout` send the signal twice at once, and that must not count as insisting.
void note_interrupt(int signal) {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  const std::int64_t now = time.tv_sec * second + time.tv_nsec;
  std::int64_t first = never;
  if (fired_at.compare_exchange_strong(first, now)) {
    first_signal = signal;
  } else if (signal == SIGINT && now - first >= second) {
    std::signal(SIGINT, SIG_DFL);
    std::raise(SIGINT);
  }
}

}  // namespace

InterruptWatch::InterruptWatch(Signals signals) : signals_(signals) {
  const std::lock_guard lock(mutex);
  if (watched.front().watchers == 0) {
    first_signal = 0;
    fired_at = never;
  }
  for (Watched& one : watched_for(signals)) {
    if (one.watchers++ == 0) sigaction(one.signal, nullptr, &one.previous);
    const bool may_be_ignored = signals == Signals::keyboard || one.signal == SIGHUP;
    if (may_be_ignored && one.previous.sa_handler == SIG_IGN) continue;
    struct sigaction action {};
    action.sa_handler = note_interrupt;
    action.sa_flags = SA_RESTART;
    sigaction(one.signal, &action, nullptr);
  }
}

InterruptWatch::~InterruptWatch() {
  const std::lock_guard lock(mutex);
  for (Watched& one : watched_for(signals_)) {
    if (--one.watchers == 0) sigaction(one.signal, &one.previous, nullptr);
  }
}

int InterruptWatch::signal() const { return first_signal; }

void InterruptWatch::fire(int signal) {
  if (fired_at == never) note_interrupt(signal);
}

std::string signal_name(int signal) {
  for (const Watched& one : watched) {
    if (one.signal == signal) return one.name;
  }
  return "signal " + std::to_string(signal);
}

}  // namespace pk
