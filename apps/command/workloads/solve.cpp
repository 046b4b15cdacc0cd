#include <fmt/format.h>

#include <algorithm>

#include <polykos/comm/agreement.hpp>
#include <polykos/io/location.hpp>
#include <polykos/solve/solver.hpp>
#include <polykos/support/error.hpp>
#include <polykos/support/text.hpp>
#include <polykos/workload/digest.hpp>

#include "command/common/console.hpp"
#include "command/common/job.hpp"
#include "command/files/read_options.hpp"

namespace pk::command {
namespace {

using namespace solve::detail;

Method parse_method(const std::string& name) {
  for (const Method method : {Method::automatic, Method::cg, Method::bicgstab}) {
    if (name == name_of(method)) return method;
  }
  throw UsageError(
      fmt::format("there is no method '{}'; {}", name,
                  suggestion(name, {"auto", "cg", "bicgstab"}, "use auto, cg or bicgstab")));
}

solve::detail::Options parse_options(const Arguments& arguments) {
  solve::detail::Options options{
      .method = parse_method(arguments.text("--method", "auto")),
      .most_iterations = arguments.integer("--max-iterations", 0, Index{1} << 60)};
  if (arguments.has("--rtol")) options.rtol = parse_real("--rtol", arguments.text("--rtol"));
  if (options.rtol <= 0) throw UsageError("--rtol must be above 0");
  if (arguments.has("--rhs"))
    options.b = read_vector(arguments.text("--rhs"), read_options(arguments));
  return options;
}

Report task_report(const std::string& name, const Outcome& outcome, bool with_message) {
  const bool has_run = outcome.method != Method::automatic;
  Report task{{"name", name},
              {"status", std::string(name_of(outcome.status))},
              {"method", has_run ? std::string(name_of(outcome.method)) : Report::Value{}},
              {"iterations", outcome.iterations},
              {"residual", std::isfinite(outcome.residual) ? outcome.residual : Report::Value{}}};
  if (with_message && outcome.status != Status::converged) task.add("message", outcome.message);
  return task;
}

void warn_of_idle_systems(const Sources& sources, const std::vector<Outcome>& outcomes,
                          const solve::detail::Options& options) {
  const auto is_idle = [](const Outcome& outcome) {
    return outcome.status == Status::converged && outcome.iterations == 0;
  };
  const auto first = std::ranges::find_if(outcomes, is_idle);
  if (first == outcomes.end()) return;
  const char* cause = options.rtol >= 1 ? "x = 0 meets any --rtol of 1 or more"
                      : options.b
                          ? "the right-hand side is 0 or empty"
                          : "the default right-hand side, A * ones, is 0 or empty; give --rhs";
  warn(fmt::format("there was nothing to solve in {} of {} systems, first in {}: {}",
                   std::ranges::count_if(outcomes, is_idle), outcomes.size(),
                   sources.name(first - outcomes.begin()), cause));
}

Exit run_solve(const Arguments& arguments) {
  if (!arguments.has("MATRIX")) throw UsageError("name a matrix; see 'polykos solve --help'");
  solve::detail::Options options = parse_options(arguments);
  const Sources sources(arguments.all("MATRIX"));
  std::vector<std::filesystem::path> inputs = sources.paths();
  Report parameters{{"method", std::string(name_of(options.method))}, {"rtol", options.rtol}};
  if (options.most_iterations) parameters.add("most_iterations", *options.most_iterations);
  if (options.b) {
    inputs.push_back(io::parse_location(arguments.text("--rhs")).file);
    parameters.add("rhs", arguments.text("--rhs"));
  }
  Job job("solve", arguments, inputs, Job::Kind::segmented);
  if (options.b) {
    job.require_same(arguments.text("--rhs"), workload::detail::digest_of({*options.b}));
  }
  options.progress = job.progress();
  options.checkpoint = job.checkpoint();
  const solve::detail::Result result = Solver(job.group()).run(sources, options, job.output());

  if (result.interrupted) {
    const Index left = std::ranges::count(result.outcomes, Status::interrupted, &Outcome::status);
    say("error", fmt::format("interrupted with {} of {} systems to go; nothing was written", left,
                             sources.size()));
    return Exit::interrupted;
  }
  std::vector<Report> tasks;
  for (Index task = 0; task < sources.size(); ++task) {
    const Outcome& outcome = result.outcomes[task];
    tasks.push_back(task_report(sources.name(task), outcome, arguments.has("--json")));
    if (outcome.status == Status::converged) continue;
    say("error",
        fmt::format("{}: {}: {}", sources.name(task), name_of(outcome.status), outcome.message));
  }
  warn_of_idle_systems(sources, result.outcomes, options);
  const Index converged =
      from_first_rank(job.group().ranks(),
                      std::ranges::count(result.outcomes, Status::converged, &Outcome::status));
  Report results;
  results.add("tasks", std::move(tasks));
  results.add({{"systems", sources.size()}, {"converged", converged}});
  job.finish(parameters, results, result.digest, result.seconds);
  return converged == sources.size() ? Exit::done : Exit::not_reached;
}

}  // namespace

Command solve_command() {
  return Job::resumable(
      {"solve",
       "Solve many sparse systems by Jacobi-preconditioned CG or BiCGStab",
       "polykos solve first.mtx second.mtx --output solutions.h5",

       {{"MATRIX", "FILE.mtx|FILE.h5[:/GROUP]", "Matrix Market files, or CSR groups",
         Option::repeated},
        {"--rhs", "FILE[:DATASET|:COLUMN]",
         "The right-hand side of every system; default: A * ones"},
        {"--method", "auto|cg|bicgstab", "Default: auto, which is CG where A is symmetric"},
        {"--rtol", "T", "Converged means |b - A x| <= T |b|; default: 1e-8"},
        {"--max-iterations", "N", "Default: ten for each row, and at least 10000"}},
       run_solve},
      "systems");
}

}  // namespace pk::command
