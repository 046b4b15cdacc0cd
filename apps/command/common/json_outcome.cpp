#include "command/common/json_outcome.hpp"

#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstdio>

#include <polykos/farm/interrupt.hpp>

namespace pk::command {
namespace {

std::atomic<bool> owes_json{false};
/// By signal. They are made beforehand, and never freed, since a handler may run at any time.
std::array<const std::string*, NSIG> last_words{};

Report stop_report(int status, const std::string& cause) {
  return {
      {"status", std::string("stopped")}, {"exit_status", Index{status}}, {"stopped_by", cause}};
}

void print_and_die(int signal) {
  if (owes_json.exchange(false)) {
    const std::string& text = *last_words[signal];
    [[maybe_unused]] const ssize_t written = write(STDOUT_FILENO, text.data(), text.size());
  }
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

}  // namespace

void promise_json() {
  owes_json = true;
  for (const int signal : {SIGINT, SIGTERM, SIGUSR1, SIGUSR2, SIGXCPU, SIGHUP}) {
    struct sigaction action {};
    sigaction(signal, nullptr, &action);
    if (action.sa_handler != SIG_DFL) continue;
    Report report = stop_report(128 + signal, signal_name(signal));
    report.add("saved", false);
    last_words[signal] = new std::string(report.as_json());
    std::signal(signal, print_and_die);
  }
}

void print_json(const Report& report) {
  const std::string text = report.as_json();
  owes_json = false;
  std::fputs(text.c_str(), stdout);
  std::fflush(stdout);
}

void report_error_as_json(int status, const std::string& message) {
  if (!owes_json) return;
  print_json(
      {{"status", std::string("error")}, {"exit_status", Index{status}}, {"error", message}});
}

void report_stop_as_json(int status, const std::string& cause, const Report& saved) {
  if (!owes_json) return;
  Report report = stop_report(status, cause);
  report.add("saved", !saved.entries().empty());
  report.add(saved);
  print_json(report);
}

}  // namespace pk::command
