#pragma once

#include <filesystem>
#include <functional>
#include <string_view>
#include <vector>

#include <polykos/diagnose/trace.hpp>

namespace pk::diagnose {

/// Reads the files of one run, such as one for each process, as a single trace. Throws InputError
/// for a file that is missing, cut short, not a Polykos trace, or of a newer format.
Trace read_trace(const std::vector<std::filesystem::path>& files);

/// Passes `write` the text of one trace that holds all of these, which must be as the tracer left
/// them, with one event a line, and from one host.
void join_traces(const std::vector<std::filesystem::path>& files,
                 const std::function<void(std::string_view)>& write);

}  // namespace pk::diagnose
