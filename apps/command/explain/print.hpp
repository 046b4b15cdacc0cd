#pragma once

#include <optional>

#include <polykos/diagnose/explanation.hpp>

namespace pk::command {

/// On standard output. `status` is the program's, if one was run.
void print_explanation(const diagnose::Explanation& explanation, std::optional<int> status,
                       bool wants_json);

}  // namespace pk::command
