#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "command/common/command.hpp"

namespace pk::command {

/// The words after `--`: one of our workloads, or a user's program.
class Subject {
 public:
  /// Throws UsageError for no words, and for a workload's option that would spoil a comparison.
  explicit Subject(std::vector<std::string> words);

  bool is_workload() const { return workload_.has_value(); }
  /// Whether a word holds `{devices}`, by which the user sizes the problem.
  bool has_placeholder() const;
  /// The value that the workload is given for an option; empty for none, and for a program.
  std::string value_of(const std::string& option) const;
  /// As it could be typed into a shell.
  std::string text() const;
  /// Suggests the workload whose name is near the first word; empty if there is none.
  std::string suggestion() const;

  /// What to start for this many devices.
  std::vector<std::string> command_for(int devices) const;
  /// The workload with `factor` times the work. Inputs that have to grow are written into `folder`.
  Subject grown(int factor, const std::filesystem::path& folder) const;

 private:
  /// Where the values of an option, or with an empty name the inputs, stand among the words.
  std::vector<std::size_t> positions_of(const std::string& option) const;
  void multiply(const std::string& option, Index otherwise, int factor);

  std::vector<std::string> words_;
  std::optional<Command> workload_;
};

}  // namespace pk::command
