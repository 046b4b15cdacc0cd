#include "command/common/console.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <string>
#include <utility>

#include <polykos/support/text.hpp>

namespace pk::command {
namespace {

bool is_bar_drawn = false;
bool is_quiet = false;
std::string last_error_said;

class ProgressLines {
 public:
  explicit ProgressLines(std::optional<Seconds> period)
      : period_(period.value_or(std::chrono::seconds(10))),
        longest_period_(period.value_or(std::chrono::minutes(10))) {}

  void operator()(double done) {
    const Clock::time_point now = Clock::now();
    if (!first_report_) first_report_ = now;
    // A resumed run first reports what it had done before, which says nothing of its speed.
    if (now - *first_report_ <= period_ / 10 && !has_printed_) since_ = {now, done};
    const Seconds waited = now - (has_printed_ ? since_.time : start_);
    if (waited < period_ || done <= since_.done || done >= 1) return;
    const Seconds left = Seconds(now - since_.time) * ((1 - done) / (done - since_.done));
    say("progress", fmt::format("{:.1f}% done after {}, about {} left", 100 * done,
                                duration_text(now - start_), duration_text(left)));
    since_ = {now, done};
    has_printed_ = true;
    period_ = std::min(2 * period_, longest_period_);
  }

 private:
  using Clock = std::chrono::steady_clock;
  struct Reading {
    Clock::time_point time;
    double done = 0;
  };

  Seconds period_;
  Seconds longest_period_;
  Clock::time_point start_ = Clock::now();
  std::optional<Clock::time_point> first_report_;
  Reading since_;
  bool has_printed_ = false;
};

}  // namespace

void keep_remarks_quiet() { is_quiet = true; }

void say(std::string_view kind, std::string_view message) {
  if (kind == "error") last_error_said = message;
  if (!is_quiet) say_on_any_rank(kind, message);
}

void say_on_any_rank(std::string_view kind, std::string_view message) {
  clear_progress_bar();
  std::fputs(fmt::format("polykos: {}: {}\n", kind, printable(message)).c_str(), stderr);
}

const std::string& last_error() { return last_error_said; }

bool is_on_terminal() { return isatty(STDERR_FILENO) != 0; }

ProgressCallback progress_lines(std::optional<Seconds> period) {
  if (is_quiet || period == Seconds::zero()) return {};
  return ProgressLines(period);
}

ProgressCallback progress_bar() {
  if (is_quiet) return {};
  return [](double done) {
    constexpr int width = 40;
    const std::string filled(static_cast<std::size_t>(done * width), '#');
    std::fputs(fmt::format("\r[{:<{}}] {:3.0f}%", filled, width, 100 * done).c_str(), stderr);
    is_bar_drawn = true;
  };
}

void clear_progress_bar() {
  if (std::exchange(is_bar_drawn, false)) std::fputs("\r\x1b[K", stderr);
}

}  // namespace pk::command
