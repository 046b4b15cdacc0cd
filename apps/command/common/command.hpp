#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <polykos/support/index.hpp>

namespace pk::command {

enum class Exit { done = 0, not_reached = 1, bad_input = 2, failure = 3, interrupted = 130 };

/// An option such as `--seed`, or, without the dashes, a positional argument.
struct Option {
  std::string name;
  /// Empty for a flag.
  std::string value_name;
  std::string help;
  /// `after_dashes` takes every word that follows `--`, such as a program and its arguments.
  enum Count { optional, required, repeated, after_dashes } count = optional;
};

inline Option json_option() { return {"--json", "", "Print one JSON object instead of a table"}; }

/// What the user gave, by option name. The readers throw UsageError for a bad value.
class Arguments {
 public:
  explicit Arguments(std::map<std::string, std::vector<std::string>> values)
      : values_(std::move(values)) {}

  bool has(const std::string& name) const { return !all(name).empty(); }
  const std::vector<std::string>& all(const std::string& name) const { return values_.at(name); }
  std::string text(const std::string& name, const std::string& otherwise = {}) const {
    return has(name) ? all(name).back() : otherwise;
  }
  std::optional<Index> integer(const std::string& name, Index least, Index most) const;
  std::uint64_t seed() const;

 private:
  std::map<std::string, std::vector<std::string>> values_;
};

struct Command {
  std::string name;
  std::string summary;
  std::string example;
  std::vector<Option> options;
  std::function<Exit(const Arguments&)> run;
};

Command add_command();
Command channels_command();
Command completion_command();
Command demo_command();
Command doctor_command();
Command example_command();
Command explain_command();
Command filter_command();
Command heat_command();
Command import_command();
Command inspect_command();
Command lattice_command();
Command scale_command();
Command solve_command();

/// The commands that run on a group of devices, and so under `scale` and on several ranks.
std::vector<Command> workload_commands();
/// Those and the rest, each with every option that it takes.
std::vector<Command> all_commands();

/// The whole program. It throws nothing.
int run(int argc, char** argv);

}  // namespace pk::command
