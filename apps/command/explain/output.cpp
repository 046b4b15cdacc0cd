#include "command/explain/output.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <utility>

#include <polykos/support/error.hpp>

namespace pk::command {
namespace {

constexpr std::size_t block_size = 1 << 16;

bool has_ended(pid_t child) {
  siginfo_t info{};
  return waitid(P_PID, child, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid != 0;
}

bool is_warning(const std::string& line) {
  return line.starts_with("polykos: note:") || strcasestr(line.c_str(), "warning") != nullptr;
}

}  // namespace

ChildOutput::Pipe::Pipe(bool is_wanted) {
  if (is_wanted && pipe2(ends.data(), O_CLOEXEC) != 0) {
    throw Error(fmt::format("cannot make a pipe: {}", std::strerror(errno)));
  }
}

ChildOutput::Pipe::~Pipe() {
  close_end(0);
  close_end(1);
}

void ChildOutput::Pipe::close_end(int end) {
  if (ends[end] >= 0) close(std::exchange(ends[end], -1));
}

void ChildOutput::Pipe::read_into(std::string& text) {
  std::array<char, block_size> buffer{};
  const ssize_t count = read(ends[0], buffer.data(), buffer.size());
  if (count > 0) text.append(buffer.data(), count);
  if (count == 0 || (count < 0 && errno != EINTR)) close_end(0);
}

ChildOutput::ChildOutput(const Launch& launch)
    : output_(launch.output),
      warnings_shown_(launch.warnings_shown),
      output_pipe_(output_ == Launch::captured),
      error_pipe_(warnings_shown_ != nullptr) {}

int ChildOutput::standard_output() const {
  if (output_ == Launch::captured) return output_pipe_.ends[1];
  return output_ == Launch::passed_on ? STDOUT_FILENO : STDERR_FILENO;
}

int ChildOutput::standard_error() const {
  return warnings_shown_ != nullptr ? error_pipe_.ends[1] : STDERR_FILENO;
}

void ChildOutput::pass_on(std::string_view line) const {
  const std::string text(line);
  if (is_warning(text) && !warnings_shown_->insert(text).second) return;
  std::fwrite(text.data(), 1, text.size(), stderr);
}

std::string ChildOutput::follow(pid_t child) {
  constexpr int timeout_ms = 10;
  output_pipe_.close_end(1);
  error_pipe_.close_end(1);
  std::string output;
  std::string errors;
  // Something that the child left running may keep standard error open for ever.
  for (bool is_last = false; !is_last && (output_pipe_.ends[0] >= 0 || error_pipe_.ends[0] >= 0);) {
    const bool has_output = output_pipe_.ends[0] >= 0;
    is_last = !has_output && has_ended(child);
    std::array<pollfd, 2> pipes{
        {{output_pipe_.ends[0], POLLIN, 0}, {error_pipe_.ends[0], POLLIN, 0}}};
    poll(pipes.data(), pipes.size(), has_output ? -1 : is_last ? 0 : timeout_ms);
    if (pipes[0].revents != 0) output_pipe_.read_into(output);
    if (pipes[1].revents != 0) error_pipe_.read_into(errors);
    std::string_view rest = errors;
    for (std::size_t end = 0; (end = rest.find_first_of("\r\n")) != rest.npos;) {
      pass_on(rest.substr(0, end + 1));
      rest.remove_prefix(end + 1);
    }
    if (rest.size() >= block_size) pass_on(std::exchange(rest, {}));
    errors.erase(0, errors.size() - rest.size());
  }
  if (!errors.empty()) pass_on(errors + '\n');
  return output;
}

}  // namespace pk::command
