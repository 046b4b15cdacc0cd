#pragma once

#include <string>

#include <polykos/diagnose/machine.hpp>

#include "command/common/report.hpp"

namespace pk::command {

/// Everything that was found and measured, with the warnings, for --json.
Report doctor_report(const diagnose::Machine& machine);
/// The same for a person.
std::string doctor_text(const diagnose::Machine& machine);

}  // namespace pk::command
