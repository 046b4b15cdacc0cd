#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <polykos/support/index.hpp>

namespace pk::command {

/// What a program said of its run. Any of it may be missing.
struct Reading {
  std::optional<double> seconds{};
  std::string digest{};
  /// A hash of the output without the report; empty if there is no such output.
  std::string output_digest{};
  std::string backend{};
  std::string hardware{};
  std::optional<Index> devices{};
};

/// The report is the last JSON object with `seconds` or `digest` that has its lines to itself.
/// Throws InputError if its `seconds` is not a time.
Reading read_output(std::string_view output);

/// The number of GPUs that a Group::description names, if `hardware` is one.
std::optional<int> gpus_in(const std::string& hardware);

}  // namespace pk::command
