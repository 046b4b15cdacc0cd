#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <polykos/channels/latencies.hpp>
#include <polykos/channels/range_faults.hpp>
#include <polykos/io/reader.hpp>
#include <polykos/io/writer.hpp>
#include <polykos/runtime/group.hpp>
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

/// Throws InputError unless the dataset is one channel, or channels x samples.
void require_signal(const io::Reader& signal);
/// Throws InputError unless there is a list of taps, all finite in the signal's precision.
std::vector<double> read_taps(const io::Reader& taps, const io::Reader& signal);

/// The reasons why a result may mean nothing.
std::vector<std::string> doubts_about(const Result& result, const io::Reader& signal,
                                      const std::vector<double>& taps);

/// Filters the signal in memory that does not depend on its length. Ranks share out the channels.
Result filter_dataset(const Group& group, const io::Reader& signal, const std::vector<double>& taps,
                      const Options& options);

}  // namespace pk::channels::detail
