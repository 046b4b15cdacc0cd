#pragma once

#include <string>

#include <polykos/diagnose/explanation.hpp>

#include "command/scale/study.hpp"

// The pages that --report writes.
namespace pk::command {

/// `subject` is the command line, or the name of the trace.
std::string explain_page(const diagnose::Explanation& explanation, const std::string& subject);
std::string scale_page(const Study& study);

}  // namespace pk::command
