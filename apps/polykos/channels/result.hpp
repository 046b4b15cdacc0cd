#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <polykos/channels/latencies.hpp>
#include <polykos/channels/range_faults.hpp>
#include <polykos/channels/taps.hpp>
#include <polykos/io/writer.hpp>
#include <polykos/workload/progress.hpp>

namespace pk::channels::detail {

struct Options {
  /// The samples in a block.
  Index block = 4096;
  /// Each thread feeds its own channels, so a rank starts no more than it has channels.
  Index threads = 1;
  /// Gets /filtered and /power, if it is not null. Only rank 0 has one.
  io::Writer* output = nullptr;
  ProgressCallback progress{};
  /// If not null, the run goes on from it and saves to it. Only rank 0 has one.
  io::Checkpoint* checkpoint = nullptr;
};

/// Only rank 0 has all of it.
struct Result {
  Index channels = 0;
  Index samples = 0;  ///< In each channel.
  Index blocks = 0;   ///< In each channel.
  /// Of all channels together, that a checkpoint already had.
  Index resumed_blocks = 0;
  Index threads = 0;
  Index batches = 0;
  std::uint64_t digest = 0;
  double seconds = 0;
  /// From submitting a block until its thread has the result.
  Latencies latencies{};
  RangeFaults faults{};
};

/// Makes the checkpoint refuse other taps, blocks or precision.
void expect_same_filter(io::Checkpoint& checkpoint, SampleType type, Index block, const Taps& taps);

/// The reasons why a result may mean nothing. `is_oriented` if the user has said where time runs.
std::vector<std::string> doubts_about(const Result& result, const SignalForm& signal,
                                      const Taps& taps, bool is_oriented);

}  // namespace pk::channels::detail
