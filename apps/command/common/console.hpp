#pragma once

#include <string>
#include <string_view>

#include <polykos/workload/progress.hpp>

// Standard error: messages and the progress bar.
namespace pk::command {

/// Prints "polykos: KIND: message" as one line, whatever the message holds.
void say(std::string_view kind, std::string_view message);
inline void warn(const std::string& message) { say("warning", message); }
/// For a rank other than 0, on which `say` and the progress bar then do nothing.
void keep_remarks_quiet();
void say_on_any_rank(std::string_view kind, std::string_view message);

/// Draws a bar, or is empty if standard error is not a terminal.
ProgressCallback progress_bar();
void clear_progress_bar();

}  // namespace pk::command
