#pragma once

#include <string>
#include <utility>
#include <vector>

#include "command/scale/study.hpp"

namespace pk::test {

/// A run in which every device computes for so long, and idles for what the findings cost.
inline diagnose::Explanation explanation_of(
    int devices, double computing, const std::vector<std::pair<diagnose::Cause, double>>& losses) {
  diagnose::Explanation explanation;
  double idle = 0;
  for (const auto& [cause, seconds] : losses) {
    diagnose::Finding& finding = explanation.findings.emplace_back();
    finding.cause = cause;
    finding.seconds_lost = seconds;
    if (cause != diagnose::Cause::start_up) idle += seconds;
  }
  explanation.seconds = computing + idle;
  explanation.devices.assign(devices, {"Big", "gpu", computing, 0, 0, idle});
  return explanation;
}

/// One run at each count, all with one digest.
inline command::Study study_of(const std::vector<std::pair<int, double>>& times) {
  command::Study study{"program"};
  for (const auto& [devices, seconds] : times) {
    study.trials.push_back({devices, "Big", {seconds}, {"ab"}});
  }
  return study;
}

}  // namespace pk::test
