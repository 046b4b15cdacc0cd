#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <polykos/workload/progress.hpp>

#include "command/common/duration.hpp"

// Standard error: messages and progress.
namespace pk::command {

/// Prints "polykos: KIND: message" as one line, whatever the message holds.
void say(std::string_view kind, std::string_view message);
inline void warn(const std::string& message) { say("warning", message); }
/// For a rank other than 0, on which `say` and the progress bar then do nothing.
void keep_remarks_quiet();
void say_on_any_rank(std::string_view kind, std::string_view message);
/// What `say` was last given as an error.
const std::string& last_error();

/// Draws a bar, for a terminal.
ProgressCallback progress_bar();
void clear_progress_bar();
/// Prints a line every `period`, or by default after 10 s and then less and less often. It is empty
/// if the period is 0.
ProgressCallback progress_lines(std::optional<Seconds> period);
bool is_on_terminal();

}  // namespace pk::command
