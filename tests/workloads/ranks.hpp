#pragma once

#include <fmt/format.h>

#include <cmath>
#include <map>

#include <polykos/io/sparse.hpp>

#include "mpi/launch.hpp"
#include "support/matrices.hpp"

namespace pk::test {

/// Tests of the workloads under mpirun.
class OnRanks : public Command {
 protected:
  void SetUp() override { REQUIRE_MPI(); }

  static std::vector<double> waves(Index count, double pace = 0.7) {
    std::vector<double> values(count);
    for (Index k = 0; k < count; ++k) values[k] = std::sin(pace * static_cast<double>(k));
    return values;
  }

  /// Every seventh is not square, and so fails on whichever rank reads it.
  std::string systems(int count, int least_rows) const {
    io::Writer writer(path("systems.h5"), io::Writer::Mode::replace);
    for (int task = 0; task < count; ++task) {
      io::CsrMatrix matrix = tridiagonal(least_rows + task, 2.001);
      if (task % 7 == 6) ++matrix.columns;
      io::write_csr(writer, fmt::format("s{}", task), matrix);
    }
    writer.commit();
    return path("systems.h5");
  }

  /// The filter reaches back over several blocks.
  Words channels(Index count, Index samples) const {
    return {"channels", dataset("signal.h5", waves(count * samples), {count, samples}),
            "--taps",   dataset("taps.h5", waves(90)),
            "--block",  "32"};
  }

  /// What a run with --json printed and wrote, less what depends on the devices.
  nlohmann::json results(const std::string& workload, const Outcome& outcome) const {
    // This also fails if a second rank has printed.
    const nlohmann::json printed = nlohmann::json::parse(outcome.out);
    nlohmann::json kept{{"status", outcome.status}};
    for (const char* key : {"digest", "tasks", "converged", "steps", "residual", "count"}) {
      if (printed.contains(key)) kept[key] = printed[key];
    }
    std::map<std::string, Words> datasets{{"filter", {"mean", "variance", "ess"}},
                                          {"add", {"sum"}},
                                          {"lattice", {"estimates"}},
                                          {"heat", {"u"}},
                                          {"channels", {"filtered", "power"}}};
    for (const auto& task : printed.value("tasks", nlohmann::json::array())) {
      if (task["status"] != "converged") continue;
      datasets["solve"].push_back(task["name"].get<std::string>() + "/x");
    }
    for (const std::string& name : datasets.at(workload)) {
      const std::vector<double> values = stored("out.h5:/" + name);
      kept[name] = std::hash<std::string_view>{}(
          {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(double)});
    }
    std::filesystem::remove(path("out.h5"));
    return kept;
  }

  /// Two ranks, which differ in their arguments.
  static Outcome run_pair(const Words& first, const Words& second) {
    const std::string program = built_program("polykos");
    return run_ranks(1, "polykos", first + Words{":", "-np", "1", program} + second);
  }

  Words reporting() const { return {"--json", "--output", path("out.h5")}; }
};

}  // namespace pk::test
