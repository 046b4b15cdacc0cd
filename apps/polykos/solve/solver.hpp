#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <polykos/farm/farm.hpp>
#include <polykos/solve/sources.hpp>
#include <polykos/solve/state.hpp>
#include <polykos/workload/progress.hpp>

namespace pk::solve::detail {

struct Options {
  Method method = Method::automatic;
  double rtol = 1e-8;
  /// Default: ten for each row, and at least 10000.
  std::optional<Index> most_iterations{};
  /// For every system. Default: A * ones.
  std::optional<std::vector<double>> b{};
  ProgressCallback progress{};
  /// If not null, the run goes on from it and saves to it. Only rank 0 has one.
  io::Checkpoint* checkpoint = nullptr;
};

struct Outcome {
  Status status = Status::interrupted;
  /// Still automatic if the system never reached a device.
  Method method = Method::automatic;
  Index iterations = 0;
  /// The true |b - A x| / |b|.
  double residual = std::numeric_limits<double>::quiet_NaN();
  /// Why it did not converge.
  std::string message{};
};

/// Other ranks than 0 learn only whether it was interrupted.
struct Result {
  /// One for each source, in order.
  std::vector<Outcome> outcomes;
  std::uint64_t digest = 0;
  double seconds = 0;
  bool interrupted = false;
};

std::string_view name_of(Status status);
std::string_view name_of(Method method);

/// Solves independent sparse systems on a task farm.
class Solver {
 public:
  explicit Solver(const Group& group);

  /// Writes each finite solution to `/<name>/x`, unless `output` is null. Beside one that has not
  /// converged, `/<name>/unconverged` holds its residual. Only rank 0 has an output.
  Result run(const Sources& sources, const Options& options, io::Writer* output);

 private:
  Ranks ranks_;
  Farm farm_;
  double share_factor_;
};

}  // namespace pk::solve::detail
