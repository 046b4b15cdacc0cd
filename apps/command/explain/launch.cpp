#include "command/explain/launch.hpp"

#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstring>

#include <polykos/support/error.hpp>
#include <polykos/trace/location.hpp>

#include "command/explain/output.hpp"

namespace pk::command {
namespace {

namespace fs = std::filesystem;

std::atomic<pid_t> running_child = 0;

/// The terminal sends Ctrl-C to the child itself. Other requests to stop reach only us.
void relay(int signal) {
  const pid_t child = running_child;
  if (child > 0 && signal != SIGINT && signal != SIGQUIT) kill(child, signal);
}

/// Keeps us alive for as long as the child, so that what it did is still explained.
class SignalRelay {
 public:
  SignalRelay() {
    for (std::size_t index = 0; index < signals.size(); ++index) {
      before_[index] = std::signal(signals[index], relay);
      if (before_[index] == SIG_IGN) std::signal(signals[index], SIG_IGN);
    }
  }
  SignalRelay(const SignalRelay&) = delete;
  SignalRelay& operator=(const SignalRelay&) = delete;
  ~SignalRelay() {
    running_child = 0;
    for (std::size_t index = 0; index < signals.size(); ++index) {
      std::signal(signals[index], before_[index]);
    }
  }

 private:
  static constexpr std::array signals{SIGINT, SIGQUIT, SIGTERM, SIGHUP};
  std::array<void (*)(int), signals.size()> before_{};
};

std::vector<std::string> environment_with(const std::vector<std::string>& added) {
  std::vector<std::string> all = added;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view setting = *entry;
    const std::string_view name = setting.substr(0, setting.find('=') + 1);
    const auto replaces = [&](const std::string& other) { return other.starts_with(name); };
    if (std::ranges::none_of(added, replaces)) all.emplace_back(setting);
  }
  return all;
}

std::vector<char*> pointers_to(std::vector<std::string>& words) {
  std::vector<char*> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });
  return pointers;
}

std::vector<std::string> words_of(const Launch& launch) {
  if (launch.words.empty()) throw UsageError("name a program after '--'");
  if (launch.launcher.empty()) return launch.words;
  if (launch.words[0].find('=') != std::string::npos) {
    throw UsageError("under a launcher, the program's path cannot hold '='; use a link to it");
  }
  // Launchers differ in which variables they take to other machines.
  std::vector<std::string> words = launch.launcher;
  words.emplace_back("env");
  words.insert(words.end(), launch.environment.begin(), launch.environment.end());
  words.insert(words.end(), launch.words.begin(), launch.words.end());
  return words;
}

/// Returns an error number, or 0.
int spawn(std::vector<std::string> words, std::vector<std::string> environment, int output,
          int errors, pid_t& child) {
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  if (output != STDOUT_FILENO) posix_spawn_file_actions_adddup2(&files, output, STDOUT_FILENO);
  if (errors != STDERR_FILENO) posix_spawn_file_actions_adddup2(&files, errors, STDERR_FILENO);
  // The command ignores this signal for its own sake.
  sigset_t restored;
  sigemptyset(&restored);
  sigaddset(&restored, SIGXFSZ);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigdefault(&attributes, &restored);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);
  const int error = posix_spawnp(&child, words[0].c_str(), &files, &attributes,
                                 pointers_to(words).data(), pointers_to(environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  return error;
}

}  // namespace

Ending run_program(const Launch& launch) {
  const std::vector<std::string> words = words_of(launch);
  ChildOutput output(launch);
  std::fflush(stdout);
  // If our parent left this ignored, the child would be reaped and its status lost.
  std::signal(SIGCHLD, SIG_DFL);
  const SignalRelay relay;
  const auto start = std::chrono::steady_clock::now();
  pid_t child = 0;
  const int error = spawn(words, environment_with(launch.environment), output.standard_output(),
                          output.standard_error(), child);
  if (error != 0) {
    const bool advises = error == ENOENT && launch.launcher.empty() && !launch.advice.empty();
    throw UsageError(fmt::format("cannot run '{}': {}{}", words[0], std::strerror(error),
                                 advises ? "; " + launch.advice : ""));
  }
  running_child = child;
  Ending ending;
  ending.output = output.follow(child);
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  ending.status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
  ending.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return ending;
}

TracedRun::TracedRun(Launch launch) {
  for (const auto& [name, value] : trace_environment(folder_.path())) {
    launch.environment.push_back(fmt::format("{}={}", name, value));
  }
  // It would send a Polykos program's trace elsewhere.
  launch.environment.emplace_back("POLYKOS_TRACE=");
  ending_ = run_program(launch);
}

std::vector<fs::path> TracedRun::files() const { return traces_in(folder_.path()); }

std::vector<fs::path> traces_in(const fs::path& folder) {
  std::vector<fs::path> files;
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
    const std::string name = entry.path().filename();
    if (name.starts_with("trace-") && name.ends_with(".json")) files.push_back(entry.path());
  }
  if (error) throw InputError(fmt::format("{}: {}", folder.string(), error.message()));
  std::ranges::sort(files);
  return files;
}

}  // namespace pk::command
