#pragma once

#include <sys/types.h>

#include <array>
#include <set>
#include <string>
#include <string_view>

#include "command/explain/launch.hpp"

namespace pk::command {

/// Where a child's two streams go, and the pipes for those that a Launch wants to see.
class ChildOutput {
 public:
  explicit ChildOutput(const Launch& launch);

  /// The descriptors to give the child.
  int standard_output() const;
  int standard_error() const;
  /// Passes the child's errors on as they come, and returns its output if that is captured.
  std::string follow(pid_t child);

 private:
  struct Pipe {
    explicit Pipe(bool is_wanted);
    ~Pipe();
    Pipe(const Pipe&) = delete;
    Pipe& operator=(const Pipe&) = delete;

    void close_end(int end);
    /// Adds what has come to `text`, and closes the pipe at its end.
    void read_into(std::string& text);

    std::array<int, 2> ends{-1, -1};
  };

  void pass_on(std::string_view line) const;

  Launch::Output output_;
  std::set<std::string>* warnings_shown_;
  Pipe output_pipe_;
  Pipe error_pipe_;
};

}  // namespace pk::command
