#pragma once

#include <optional>
#include <set>
#include <stdexcept>
#include <string>
#include <vector>

#include "command/common/scratch_folder.hpp"
#include "command/explain/launch.hpp"
#include "command/scale/devices.hpp"
#include "command/scale/launcher.hpp"
#include "command/scale/reading.hpp"
#include "command/scale/study.hpp"
#include "command/scale/subject.hpp"

namespace pk::command {

struct StudyOptions {
  DevicePlan plan;
  bool is_weak = false;
  bool traces = true;
  Index warm_ups = 1;
  Index repeats = 5;
  std::vector<std::string> environment{};  ///< NAME=VALUE, for every run.
  std::optional<Launcher> launcher{};
  int local_gpus = 0;
};

/// A run ended badly, and has said why on standard error.
struct RunFailure : std::runtime_error {
  RunFailure(const std::string& message, Exit own) : std::runtime_error(message), exit(own) {}
  Exit exit;
};

/// Runs the subject, each time as a process of its own.
class StudyRunner {
 public:
  StudyRunner(Subject subject, StudyOptions options);

  /// Adds a trial for each count. If it throws, the study keeps those that were finished.
  void run();
  const Study& study() const { return study_; }
  /// Whether a workload ran to its end without reaching its result.
  bool fell_short() const { return fell_short_; }
  /// Names one of the plan's counts, as Trial::text does.
  std::string text_of(int devices) const { return blank_trial(devices).text(); }

 private:
  Trial blank_trial(int devices) const;
  Trial run_trial(int devices);
  Launch launch_of(const Subject& subject, int devices);
  Reading run_once(const Subject& subject, int devices);
  Reading reading_of(const Ending& ending, int devices);
  void take_digest(const Reading& reading, Trial& trial);
  void check_on_first_count(const Subject& subject, Trial& trial);
  void trace(const Subject& subject, Trial& trial);
  void check_sharing(Trial& trial);
  void check_count(Index used, int asked);
  void note(const std::string& sentence);
  bool grows_input() const;

  Subject subject_;
  StudyOptions options_;
  Study study_;
  ScratchFolder scratch_{"scale"};
  std::set<std::string> warnings_shown_;
  bool fell_short_ = false;
};

}  // namespace pk::command
