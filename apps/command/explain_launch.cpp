#include "command/explain_launch.hpp"

#include <fcntl.h>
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

#include <polykos/device/trace.hpp>
#include <polykos/error.hpp>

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

/// Returns an error number, or 0.
int spawn(const Launch& launch, int output, pid_t& child) {
  std::vector<std::string> words = launch.words;
  std::vector<std::string> environment = environment_with(launch.environment);
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  if (output != STDOUT_FILENO) posix_spawn_file_actions_adddup2(&files, output, STDOUT_FILENO);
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

std::string read_to_end(int descriptor) {
  std::string text;
  std::array<char, 1 << 16> buffer{};
  for (ssize_t count = 0; (count = read(descriptor, buffer.data(), buffer.size())) != 0;) {
    if (count > 0) text.append(buffer.data(), count);
    if (count < 0 && errno != EINTR) break;
  }
  return text;
}

}  // namespace

Ending run_program(const Launch& launch) {
  if (launch.words.empty()) throw UsageError("name a program after '--'");
  const bool captures = launch.output == Launch::captured;
  std::array<int, 2> ends{-1, launch.output == Launch::passed_on ? STDOUT_FILENO : STDERR_FILENO};
  if (captures && pipe2(ends.data(), O_CLOEXEC) != 0) {
    throw Error(fmt::format("cannot make a pipe: {}", std::strerror(errno)));
  }
  std::fflush(stdout);
  const SignalRelay relay;
  const auto start = std::chrono::steady_clock::now();
  pid_t child = 0;
  const int error = spawn(launch, ends[1], child);
  if (error == 0) running_child = child;
  Ending ending;
  if (captures) {
    close(ends[1]);
    ending.output = read_to_end(ends[0]);
    close(ends[0]);
  }
  if (error != 0) {
    throw UsageError(fmt::format("cannot run '{}': {}", launch.words[0], std::strerror(error)));
  }
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  ending.status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
  ending.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return ending;
}

TracedRun::Folder::Folder() {
  const char* parent = std::getenv("TMPDIR");
  if (parent == nullptr || *parent == '\0') parent = "/tmp";
  std::string name = fs::absolute(parent) / "polykos-explain-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) {
    throw WriteError(fmt::format("cannot make a folder for the trace in {}: {}; set TMPDIR", parent,
                                 std::strerror(errno)));
  }
  path = name;
}

TracedRun::Folder::~Folder() {
  std::error_code ignored;
  fs::remove_all(path, ignored);
}

TracedRun::TracedRun(Launch launch) {
  for (const auto& [name, value] : detail::trace_environment(folder_.path)) {
    launch.environment.push_back(fmt::format("{}={}", name, value));
  }
  // It would send a Polykos program's trace elsewhere.
  launch.environment.emplace_back("POLYKOS_TRACE=");
  ending_ = run_program(launch);
}

std::vector<fs::path> TracedRun::files() const { return traces_in(folder_.path); }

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
