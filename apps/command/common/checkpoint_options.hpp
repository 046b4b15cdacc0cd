#pragma once

#include <optional>
#include <string>
#include <vector>

#include <polykos/io/checkpoint.hpp>

#include "command/common/command.hpp"

namespace pk::command {

/// The options of a workload whose checkpoint counts `units`.
std::vector<Option> checkpoint_flags(const std::string& units);

/// What those options ask for; nothing without --checkpoint. Throws UsageError.
std::optional<io::CheckpointOptions> checkpoint_options(const Arguments& arguments);

}  // namespace pk::command
