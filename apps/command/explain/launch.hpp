#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include "command/common/scratch_folder.hpp"

namespace pk::command {

/// A program to start.
struct Launch {
  /// Where its standard output goes. Standard input and standard error are ours.
  enum Output { passed_on, to_standard_error, captured };

  std::vector<std::string> words;          ///< The first is looked up in PATH.
  std::vector<std::string> environment{};  ///< NAME=VALUE, added to ours.
  Output output = passed_on;
  /// Words to put first, such as `mpirun -np 2`. The environment then goes to what they start.
  std::vector<std::string> launcher{};
  /// If set, a warning that is in here is not passed on again, and any other is added.
  std::set<std::string>* warnings_shown = nullptr;
  /// Ends the message if there is no such program.
  std::string advice{};
};

struct Ending {
  int status = 0;      ///< As a shell gives it: 128 + N after signal N.
  double seconds = 0;  ///< From start to exit.
  std::string output;  ///< If captured.
};

/// Waits for the program, which is left to deal with Ctrl-C. Throws UsageError if it cannot start.
Ending run_program(const Launch& launch);

/// One traced run. Without the CUPTI tracer, only Polykos programs leave a trace. The files are
/// deleted with it.
class TracedRun {
 public:
  /// Throws as run_program does.
  explicit TracedRun(Launch launch);

  const Ending& ending() const { return ending_; }
  /// One for each process that was traced; none if the program never used a device.
  std::vector<std::filesystem::path> files() const;

 private:
  ScratchFolder folder_{"explain"};
  Ending ending_;
};

/// The files that processes left in a folder named by POLYKOS_TRACE_DIR.
std::vector<std::filesystem::path> traces_in(const std::filesystem::path& folder);

}  // namespace pk::command
