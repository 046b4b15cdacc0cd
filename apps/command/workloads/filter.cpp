#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include <polykos/filter/builtin.hpp>
#include <polykos/io/reader.hpp>
#include <polykos/support/error.hpp>
#include <polykos/support/text.hpp>

#include "command/common/console.hpp"
#include "command/common/job.hpp"
#include "command/common/parameters.hpp"
#include "command/files/read_options.hpp"
#include "command/workloads/positions.hpp"

namespace pk::command {
namespace {

using Domain = Parameters::Domain;

struct ChosenModel {
  filter::detail::BuiltinModel model;
  Report parameters;
  /// The standard deviations of the noise that is added to a state.
  std::vector<double> deviations;
};

ChosenModel choose_tracking(const Arguments& arguments) {
  const filter::Tracking::Parameters usual;
  const Parameters given("the model tracking",
                         {{"dt", usual.dt, Domain::positive},
                          {"obs_var", usual.obs_var, Domain::positive},
                          {"state_var", usual.state_var, Domain::not_negative},
                          {"init_x", usual.init_mean.x},
                          {"init_y", usual.init_mean.y},
                          {"init_vx", usual.init_mean.vx},
                          {"init_vy", usual.init_mean.vy},
                          {"init_var", usual.init_var, Domain::not_negative},
                          {"init_velocity_var", usual.init_velocity_var, Domain::not_negative}},
                         arguments);
  return {filter::Tracking({given["dt"],
                            given["obs_var"],
                            given["state_var"],
                            {given["init_x"], given["init_y"], given["init_vx"], given["init_vy"]},
                            given["init_var"],
                            given["init_velocity_var"]}),
          given.report(),
          {std::sqrt(given["state_var"] * given["dt"]) * given["dt"], std::sqrt(given["obs_var"])}};
}

ChosenModel choose_model(const std::string& name, const Arguments& arguments) {
  if (name == "sv") {
    const filter::StochasticVolatility usual;
    const Parameters given("the model sv",
                           {{"mu", usual.mu},
                            {"rho", usual.rho, Domain::inside_unit_interval},
                            {"sigma", usual.sigma, Domain::not_negative}},
                           arguments);
    return {filter::StochasticVolatility{given["mu"], given["rho"], given["sigma"]},
            given.report(),
            {given["sigma"]}};
  }
  if (name == "local-level") {
    const Parameters given("the model local-level",
                           {{"obs_var", {}, Domain::positive},
                            {"state_var", {}, Domain::not_negative},
                            {"init_mean", {}},
                            {"init_var", {}, Domain::not_negative}},
                           arguments);
    return {filter::LocalLevel(given["obs_var"], given["state_var"], given["init_mean"],
                               given["init_var"]),
            given.report(),
            {std::sqrt(given["state_var"]), std::sqrt(given["obs_var"])}};
  }
  if (name == "tracking") return choose_tracking(arguments);
  throw UsageError(fmt::format(
      "there is no model '{}'; {}", name,
      suggestion(name, {"sv", "local-level", "tracking"},
                 "for positions use tracking, and for a series use sv or local-level")));
}

void warn_of_collapse(const filter::Result& result, Index particles) {
  if (result.collapsed_steps.empty()) return;
  const Index first = result.collapsed_steps.front();
  warn(fmt::format(
      "the weights collapsed at {} of {} steps, first at index {}, where {:.1f} of {} "
      "particles were effective; look for an outlier there, or use more particles",
      result.collapsed_steps.size(), result.ess.size(), first, result.ess[first], particles));
}

void warn_of_lost_precision(const filter::Result& result, const std::vector<double>& deviations) {
  // The caller calls that a failure.
  if (!std::isfinite(result.log_likelihood)) return;
  constexpr double rounding = 4 * std::numeric_limits<double>::epsilon();
  const auto is_finite = [](double value) { return std::isfinite(value); };
  const double state =
      std::fabs(std::ranges::max(result.mean, {}, [](double x) { return std::fabs(x); }));
  const auto is_lost = [&](double deviation) {
    return deviation > 0 && deviation < rounding * state;
  };
  if (!std::ranges::all_of(result.mean, is_finite) ||
      !std::ranges::all_of(result.variance, is_finite)) {
    warn("the state's mean or variance overflowed float64; rescale the series and the parameters");
  } else if (std::ranges::any_of(deviations, is_lost)) {
    warn(
        fmt::format("the state reaches {:.3g}, where the model's noise is lost in rounding; centre "
                    "the series, or check the parameters",
                    state));
  } else if (rounding * std::fabs(result.log_likelihood) > 1) {
    warn(
        "the log likelihood is so large that the differences between weights are lost in rounding; "
        "check that the parameters suit the series");
  }
}

void write_estimates(io::Writer& output, const filter::Result& result) {
  std::vector<Index> shape{std::ssize(result.ess)};
  if (result.components > 1) shape.push_back(result.components);
  output.create<double>("/mean", shape);
  output.write_rows<double>("/mean", 0, result.mean);
  output.create<double>("/variance", shape);
  output.write_rows<double>("/variance", 0, result.variance);
  output.write<double>("/ess", result.ess);
}

Exit run_filter(const Arguments& arguments) {
  const std::string model_name = arguments.text("--model", "sv");
  auto [model, parameters, deviations] = choose_model(model_name, arguments);
  filter::Options options;
  options.particles =
      arguments.integer("--particles", 1, Index{1} << 62).value_or(options.particles);
  options.seed = arguments.seed();
  const std::string transform = arguments.text("--transform", "none");
  if (transform != "none" && transform != "log-returns") {
    throw UsageError(
        fmt::format("there is no transform '{}'; {}", transform,
                    suggestion(transform, {"none", "log-returns"}, "use none or log-returns")));
  }
  const bool is_tracking = model_name == "tracking";
  if (is_tracking && transform != "none") {
    throw UsageError(
        "--transform is for a series of prices; give tracking the positions as they are");
  }
  std::vector<io::Reader> inputs;
  if (is_tracking) {
    inputs = open_positions(arguments.text("INPUT"), read_options(arguments));
  } else {
    inputs.emplace_back(arguments.text("INPUT"), read_options(arguments)).require_rank(1);
  }
  std::string name = inputs.front().name();
  if (inputs.size() > 1) name += " and " + inputs.back().name();
  std::vector<double> series = read_interleaved(inputs);
  if (transform == "log-returns") series = filter::detail::log_returns(series, name);
  filter::detail::check(series, options, is_tracking ? 2 : 1);

  Job job("filter", arguments, {inputs.front().location().file}, Job::Kind::resumable);
  for (const io::Reader& input : inputs) job.require_same(input);
  options.progress = job.progress();
  parameters.add({{"model", model_name}, {"transform", transform}});
  options.checkpoint = job.checkpoint(parameters);
  const filter::Result result = filter::detail::run_builtin(job.group(), model, series, options);

  if (std::ranges::all_of(series, [](double y) { return std::isnan(y); })) {
    warn(
        fmt::format("every observation from {} is missing, so there was nothing to filter; check "
                    "the column or dataset",
                    name));
  }
  warn_of_collapse(result, options.particles);
  warn_of_lost_precision(result, deviations);
  if (io::Writer* output = job.output()) write_estimates(*output, result);
  parameters.add({{"input", name}, {"seed", options.seed}});
  job.finish(parameters,
             {{"log_likelihood", result.log_likelihood},
              {"steps", std::ssize(result.ess)},
              {"particles", options.particles},
              {"collapsed_steps", std::ssize(result.collapsed_steps)}},
             result.digest(), result.seconds);
  if (std::isfinite(result.log_likelihood)) return Exit::done;
  say("error",
      "no particle could explain some observation, so the likelihood is zero; check the "
      "series and the parameters");
  return Exit::not_reached;
}

}  // namespace

Command filter_command() {
  return Job::resumable(
      {"filter",
       "Run a bootstrap particle filter over a series",
       "polykos filter returns.h5:/returns --model sv --particles 2^24 --seed 1 --devices 4",
       {{"INPUT", "FILE[:DATASET|:COLUMN]",
         "The series; for tracking, steps x 2 or FILE:X,Y. NaN or an empty cell is missing",
         Option::required},
        {"--model", "sv|local-level|tracking", "The state-space model (default: sv)"},
        {"--param", "NAME=VALUE",
         "sv: mu, rho, sigma; local-level: obs_var, state_var, init_mean, init_var; tracking: dt, "
         "obs_var, state_var, init_x, init_y, init_vx, init_vy, init_var, init_velocity_var",
         Option::repeated},
        {"--transform", "none|log-returns", "log-returns turns prices into 100 * diff(log)"},
        {"--particles", "N", "How many particles (default: 65536)"},
        {"--seed", "S", "The random seed (default: 0)"}},
       run_filter},
      "steps");
}

}  // namespace pk::command
