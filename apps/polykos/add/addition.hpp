#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include <polykos/add/cliffs.hpp>
#include <polykos/io/reader.hpp>
#include <polykos/io/writer.hpp>
#include <polykos/workload/progress.hpp>

namespace pk::add::detail {

struct Options {
  /// The most elements on the devices at once. Default: what fits.
  std::optional<Index> chunk{};
  /// Receives the dataset /sum, unless it is null. Only rank 0 has one.
  io::Writer* output = nullptr;
  /// Whether to time the first chunk, and split by the devices' speed.
  bool measure_balance = false;
  ProgressCallback progress{};
};

struct Result {
  Index count = 0;
  Index chunks = 0;
  std::uint64_t digest = 0;
  /// Of everything: reading, adding and writing.
  double seconds = 0;
  /// Of the additions alone, by CUDA events. Zero on simulated devices.
  double kernel_seconds = 0;
  Index kernel_bytes = 0;
  /// Each device's longest.
  std::vector<double> start_delays;
  /// Of two datasets: the sums that wrapped around or became infinite, and those with an operand
  /// that is NaN or infinite.
  Index overflows = 0;
  Index not_finite = 0;
};

/// Throws InputError unless the two have one shape and one element type.
void require_addable(const io::Reader& a, const io::Reader& b);

/// Integers wrap around.
Result add_datasets(const Group& group, const io::Reader& a, const io::Reader& b,
                    const Options& options);

/// Adds the uint32 series a(i) = 2654435761 i and b(i) = i xor 0x9e3779b9.
Result add_generated(const Group& group, Index count, const Options& options);

/// The most uint32 elements whose three arrays take this share of the free memory, on every rank.
Index count_that_fits(const Group& group, double share);

/// Times the generated addition at sizes that double up to `largest`.
std::vector<Measurement> sweep(const Group& group, Index largest, const ProgressCallback& progress);

}  // namespace pk::add::detail
