#pragma once

#include <string>
#include <vector>

#include "command/common/report.hpp"
#include "command/scale/study.hpp"

namespace pk::command {

Report study_report(const Study& study);
std::string study_csv(const Study& study);
std::string study_text(const Study& study);
/// A row of text cells for each trial, for a person. On simulated devices it has no times.
std::vector<Report> study_table(const Study& study);

}  // namespace pk::command
