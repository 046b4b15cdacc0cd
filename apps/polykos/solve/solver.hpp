#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <map>
#include <string>
#include <vector>

#include <polykos/farm/farm.hpp>
#include <polykos/solve/problem.hpp>
#include <polykos/solve/settings.hpp>
#include <polykos/solve/sources.hpp>
#include <polykos/workload/progress.hpp>

namespace pk::solve::detail {

struct Options {
  Settings settings{};
  ProgressCallback progress{};
  /// Hears why a large system leaves devices idle.
  std::function<void(const std::string&)> note{};
  /// Gets each system's solution on rank 0, which is valid until it returns.
  std::function<void(Index task, const Solution&)> solved{};
  /// If not null, the run goes on from it and saves to it. Only rank 0 has one.
  io::Checkpoint* checkpoint = nullptr;
};

/// With several right-hand sides, that of the worst, and the most iterations of any.
struct Outcome {
  Status status = Status::interrupted;
  /// Still automatic if the system never reached a device.
  Method method = Method::automatic;
  Preconditioner preconditioner = Preconditioner::automatic;
  Index iterations = 0;
  /// The true |b - A x| / |b|.
  double residual = std::numeric_limits<double>::quiet_NaN();
  /// Why it did not converge.
  std::string message{};
  /// One for each right-hand side, if they were given as n x k.
  std::vector<Outcome> columns{};
};

/// Other ranks than 0 learn only whether it was interrupted.
struct Result {
  /// One for each source, in order.
  std::vector<Outcome> outcomes;
  std::uint64_t digest = 0;
  double seconds = 0;
  bool interrupted = false;
  /// How many systems this run spread over several devices.
  Index spread = 0;
};

/// Solves independent sparse systems on a task farm, or large ones in turn on all the devices.
class Solver {
 public:
  explicit Solver(const Group& group);

  /// Writes each finite solution to `output`, as SolutionFile says, unless that is null. Only rank
  /// 0 has an output.
  Result run(const Sources& sources, const Options& given, io::Writer* output);

 private:
  Farm& farm_for(Index systems);

  Group group_;
  /// By their workers for each device. They keep their memory from run to run.
  std::map<int, Farm> farms_;
  double share_factor_;
};

}  // namespace pk::solve::detail
