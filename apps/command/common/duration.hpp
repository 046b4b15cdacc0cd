#pragma once

#include <chrono>
#include <string>
#include <string_view>

namespace pk::command {

using Seconds = std::chrono::duration<double>;

/// Reads `3h50m`, `1.5d`, `250ms`, Slurm's `[D-]HH:MM:SS`, or a number of seconds. Throws
/// UsageError, naming `what`, for anything else, and for 0 unless that is allowed.
Seconds parse_duration(std::string_view what, const std::string& text, bool may_be_zero = false);
/// Whether it has a unit or a colon, as no count does.
bool looks_like_duration(std::string_view text);

/// Its two largest units, such as "3h50m".
std::string duration_text(Seconds duration);

}  // namespace pk::command
