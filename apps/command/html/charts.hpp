#pragma once

#include <string>
#include <vector>

#include <polykos/diagnose/explanation.hpp>

#include "command/scale/study.hpp"

// The pictures of a report, each as HTML.
namespace pk::command {

/// Speed-up over the device count, beside the ideal.
std::string speedup_chart(const Study& study);
/// The same from one run: how many devices' worth of computing it had, and the POP factors.
std::string factor_bars(const diagnose::Explanation& explanation);
/// A stacked bar for each device of each run.
std::string time_bars(const std::vector<const diagnose::Explanation*>& runs);
std::string step_timeline(const diagnose::Step& step);

}  // namespace pk::command
