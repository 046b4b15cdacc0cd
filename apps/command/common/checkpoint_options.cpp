#include "command/common/checkpoint_options.hpp"

#include <fmt/format.h>

#include <polykos/support/error.hpp>

#include "command/common/console.hpp"
#include "command/common/duration.hpp"

namespace pk::command {
namespace {

const std::chrono::steady_clock::time_point program_start = std::chrono::steady_clock::now();

}  // namespace

std::vector<Option> checkpoint_flags(const std::string& units) {
  return {
      {"--checkpoint", "FILE.h5", "Save the run here: as it goes, at the end, and on a signal"},
      {"--checkpoint-every", "N|DURATION",
       fmt::format("Save every N {}, or as in 10m (default: 1m)", units)},
      {"--resume", "", "Go on from the checkpoint, with any devices"},
      {"--time-limit", "DURATION", "Save and stop, with status 4, within a time such as 3h50m"}};
}

std::optional<io::CheckpointOptions> checkpoint_options(const Arguments& arguments) {
  io::CheckpointOptions options{.resume = arguments.has("--resume"), .warn = warn};
  if (const std::string every = arguments.text("--checkpoint-every"); looks_like_duration(every)) {
    options.period = parse_duration("--checkpoint-every", every);
  } else {
    options.every = arguments.integer("--checkpoint-every", 1, Index{1} << 60).value_or(0);
  }
  if (arguments.has("--time-limit")) {
    const Seconds limit = parse_duration("--time-limit", arguments.text("--time-limit"));
    options.deadline = program_start + std::chrono::duration_cast<std::chrono::nanoseconds>(limit);
  }
  if (arguments.has("--checkpoint")) return options;
  for (const char* flag : {"--resume", "--checkpoint-every", "--time-limit"}) {
    if (arguments.has(flag)) throw UsageError(fmt::format("{} needs --checkpoint FILE.h5", flag));
  }
  return std::nullopt;
}

}  // namespace pk::command
