#include <cmath>
#include <numbers>
#include <set>

#include <polykos/filter/builtin.hpp>
#include <polykos/io/output_file.hpp>
#include <polykos/io/reader.hpp>

#include "command/common/job.hpp"
#include "command/common/scratch_folder.hpp"

namespace pk::command {
namespace {

constexpr double obs_var = 4;
constexpr double state_var = 1;
constexpr double init_mean = 0;
constexpr double init_var = 10;
constexpr Index steps = 100;

std::vector<double> simulate_series(const filter::LocalLevel& model) {
  std::vector<double> series;
  double state = 0;
  for (Index step = 0; step < steps; ++step) {
    Random random(2026, step, 0);
    state = step == 0 ? model.initial(random) : model.move(state, random);
    series.push_back(state + std::sqrt(obs_var) * random.normal());
  }
  return series;
}

double kalman_log_likelihood(const std::vector<double>& series) {
  double mean = init_mean;
  double variance = init_var;
  double total = 0;
  for (const double observed : series) {
    const double spread = variance + obs_var;
    const double surprise = observed - mean;
    total -= 0.5 * (std::log(2 * std::numbers::pi * spread) + surprise * surprise / spread);
    mean += variance / spread * surprise;
    variance = variance * obs_var / spread + state_var;
  }
  return total;
}

std::vector<double> write_and_read(const std::vector<double>& series, const std::string& file) {
  io::Writer writer(file, io::Writer::Mode::update);
  writer.write<double>("/series", series);
  writer.commit();
  return io::Reader(file + ":/series").read_all<double>();
}

// Through a real file, so that the demo also shows that HDF5 works here.
std::vector<double> through_hdf5(const std::vector<double>& series, const Arguments& arguments) {
  if (Ranks::world().rank() == 0 && arguments.has("--series")) {
    io::require_replaceable(arguments.text("--series"), io::FileKind::hdf5, "--series");
    return write_and_read(series, arguments.text("--series"));
  }
  const ScratchFolder scratch("demo");
  return write_and_read(series, scratch.path() / "series.h5");
}

Exit run_demo(const Arguments& arguments) {
  const filter::LocalLevel model(obs_var, state_var, init_mean, init_var);
  const std::vector<double> series = through_hdf5(simulate_series(model), arguments);
  const double exact = kalman_log_likelihood(series);
  const Runtime runtime;
  const filter::Options options{.particles = backend_name() == "cuda" ? 1 << 22 : 1 << 16,
                                .seed = 1};

  std::vector<Report> runs;
  std::set<std::uint64_t> digests;
  for (const int devices : {1, 2, 4}) {
    const Group group = runtime.devices(devices);
    const filter::Result result = filter::detail::run_builtin(group, model, series, options);
    digests.insert(result.digest());
    runs.push_back({{"devices", Index{devices}},
                    {"log_likelihood", result.log_likelihood},
                    {"exact_kalman", exact},
                    {"digest", digest_text(result.digest())},
                    {"hardware", group.description()}});
  }
  const Report report{
      {"model", std::string("local-level")}, {"steps", steps}, {"particles", options.particles},
      {"backend", backend_name()},           {"runs", runs},   {"same_bits", digests.size() == 1}};
  report.print(arguments.has("--json"));
  return digests.size() == 1 ? Exit::done : Exit::not_reached;
}

}  // namespace

Command demo_command() {
  return {"demo",
          "Filter a made-up series on 1, 2 and 4 devices, beside the exact answer",
          "polykos demo --series series.h5",
          {{"--series", "FILE.h5", "Keep the series in this file, as /series"}, json_option()},
          run_demo};
}

}  // namespace pk::command
