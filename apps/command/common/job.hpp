#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <vector>

#include <polykos/farm/interrupt.hpp>
#include <polykos/io/checkpoint.hpp>
#include <polykos/io/reader.hpp>
#include <polykos/io/writer.hpp>
#include <polykos/runtime/runtime.hpp>
#include <polykos/workload/progress.hpp>

#include "command/common/command.hpp"
#include "command/common/duration.hpp"
#include "command/common/report.hpp"

namespace pk::command {

/// The value of --output. Throws UsageError if it is empty, or leads to one of the inputs or to a
/// file that is not HDF5.
std::filesystem::path checked_output_path(const Arguments& arguments,
                                          const std::vector<std::filesystem::path>& inputs);

/// What every workload shares: its devices, its output file, its checkpoint and its report. All
/// ranks make the same calls.
class Job {
 public:
  /// The workload's own options, followed by the shared ones.
  static std::vector<Option> options(std::vector<Option> own);

  /// The command with the shared options and those of checkpoints, which count `units`.
  static Command resumable(Command command, const std::string& units);

  /// Every rank takes part in a `resumable` job's checkpoint; only rank 0 has a `segmented` one's.
  enum class Kind { plain, resumable, segmented };
  /// Checks every file that it will write before anything is computed, so that a bad path costs no
  /// time.
  Job(std::string name, const Arguments& arguments,
      const std::vector<std::filesystem::path>& inputs, Kind kind = Kind::plain,
      const std::vector<std::filesystem::path>& output_companions = {});

  const Group& group() const { return group_; }
  bool measures_balance() const { return runtime_.defaults().measure_balance; }
  bool has_output() const { return !output_path_.empty(); }
  /// Null without --output, and on other ranks than 0.
  io::Writer* output() { return output_ ? &*output_ : nullptr; }
  /// For an output that a Series writes: gives up the file and returns its path, and later takes
  /// the Writer for the results.
  std::filesystem::path release_output();
  void set_output(std::optional<io::Writer> writer) { output_ = std::move(writer); }
  /// Each throws InputError on all ranks unless they have the same input: one that is still to be
  /// read, or one that was read whole and has this digest.
  void require_same(const io::Reader& input) const;
  void require_same(const std::string& input, std::uint64_t digest) const;
  /// Null without --checkpoint. It will refuse a run that differs in these settings.
  io::Checkpoint* checkpoint(const Report& settings = {});
  /// Empty on all ranks or on none.
  ProgressCallback progress() const;

  /// Publishes the output, with the parameters and results as attributes, then prints the results.
  void finish(const Report& parameters, const Report& results, std::uint64_t digest,
              double seconds);

 private:
  std::string name_;
  bool wants_json_;
  std::filesystem::path output_path_;
  std::optional<Seconds> progress_period_;
  std::optional<Index> resumed_step_;
  /// Not the group's, whose messages the report counts.
  Ranks world_;
  /// For the ranks that have no checkpoint to note signals.
  std::unique_ptr<InterruptWatch> signals_;
  std::optional<io::Writer> output_;
  std::unique_ptr<io::Checkpoint> checkpoint_;
  Runtime runtime_;
  Group group_;
};

}  // namespace pk::command
