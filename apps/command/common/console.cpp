#include "command/common/console.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdio>
#include <string>
#include <utility>

#include <polykos/support/text.hpp>

namespace pk::command {
namespace {

bool is_bar_drawn = false;
bool is_quiet = false;

}  // namespace

void keep_remarks_quiet() { is_quiet = true; }

void say(std::string_view kind, std::string_view message) {
  if (!is_quiet) say_on_any_rank(kind, message);
}

void say_on_any_rank(std::string_view kind, std::string_view message) {
  clear_progress_bar();
  std::fputs(fmt::format("polykos: {}: {}\n", kind, printable(message)).c_str(), stderr);
}

ProgressCallback progress_bar() {
  if (is_quiet || isatty(STDERR_FILENO) == 0) return {};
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
