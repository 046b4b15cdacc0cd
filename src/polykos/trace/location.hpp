#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

// Where traces go, for programs that start or guard traced runs.
namespace pk {

/// The file that this process writes when `GroupOptions::trace` is `option`: that or else
/// POLYKOS_TRACE, with the process's number for %p. Empty if neither names one.
std::filesystem::path trace_path(const std::string& option);

/// Whether a file that begins with these bytes, of which 4096 are enough, is a trace.
bool begins_like_trace(std::string_view start);

/// The names and values of the environment variables that make a program, and its children, each
/// leave a trace in `folder`.
std::vector<std::pair<std::string, std::string>> trace_environment(
    const std::filesystem::path& folder);

/// The library that records CUDA programs, if it is found. A host build has none.
std::optional<std::filesystem::path> find_tracer();

}  // namespace pk
