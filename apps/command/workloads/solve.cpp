#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include <polykos/comm/agreement.hpp>
#include <polykos/io/location.hpp>
#include <polykos/solve/solver.hpp>
#include <polykos/support/error.hpp>
#include <polykos/support/text.hpp>

#include "command/common/console.hpp"
#include "command/common/job.hpp"
#include "command/files/read_options.hpp"

namespace pk::command {
namespace {

using namespace solve::detail;

/// One of an enumeration's values, up to `last`, by its name.
template <class Choice>
Choice parse_choice(const Arguments& arguments, const std::string& option, const char* noun,
                    Choice last) {
  const std::string name = arguments.text(option, "auto");
  std::vector<std::string> names;
  for (int k = 0; k <= static_cast<int>(last); ++k) {
    if (name == names.emplace_back(name_of(static_cast<Choice>(k)))) return static_cast<Choice>(k);
  }
  throw UsageError(
      fmt::format("there is no {} '{}'; {}", noun, name,
                  suggestion(name, names, fmt::format("use one of {}", fmt::join(names, ", ")))));
}

Settings parse_solve_settings(const Arguments& arguments) {
  Settings settings{.method = parse_choice(arguments, "--method", "method", Method::gmres),
                    .preconditioner = parse_choice(arguments, "--precondition", "preconditioner",
                                                   Preconditioner::lu),
                    .most_iterations = arguments.integer("--max-iterations", 0, Index{1} << 60),
                    .restart = arguments.integer("--restart", 1, 4096),
                    .always_spreads = arguments.has("--spread")};
  if (arguments.has("--rtol")) settings.rtol = parse_real("--rtol", arguments.text("--rtol"));
  if (settings.rtol <= 0) throw UsageError("--rtol must be above 0");
  if (settings.restart && settings.method != Method::gmres &&
      settings.method != Method::automatic) {
    throw UsageError("--restart needs --method gmres or auto");
  }
  if (const std::optional<Index> rows = arguments.integer("--block-size", 1, 64)) {
    if (settings.preconditioner != Preconditioner::block_jacobi) {
      throw UsageError("--block-size needs --precondition block-jacobi");
    }
    settings.block_rows = static_cast<int>(*rows);
  }
  return settings;
}

Report solve_parameters(const Settings& settings) {
  Report parameters{{"method", std::string(name_of(settings.method))},
                    {"precondition", std::string(name_of(settings.preconditioner))},
                    {"rtol", settings.rtol}};
  if (settings.most_iterations) parameters.add("most_iterations", *settings.most_iterations);
  if (settings.restart) parameters.add("restart", *settings.restart);
  if (settings.preconditioner == Preconditioner::block_jacobi) {
    parameters.add("block_size", Index{settings.block_rows});
  }
  return parameters;
}

std::optional<Given> read_given(const Arguments& arguments, const std::string& option) {
  if (!arguments.has(option)) return std::nullopt;
  return Given(arguments.text(option), read_options(arguments));
}

Report outcome_report(const Outcome& outcome) {
  const auto if_run = [&](std::string_view name) {
    return outcome.method != Method::automatic ? std::string(name) : Report::Value{};
  };
  return {{"status", std::string(name_of(outcome.status))},
          {"method", if_run(name_of(outcome.method))},
          {"precondition", if_run(name_of(outcome.preconditioner))},
          {"iterations", outcome.iterations},
          {"residual", std::isfinite(outcome.residual) ? outcome.residual : Report::Value{}}};
}

Report task_report(const Sources& sources, Index task, const Outcome& outcome, bool is_for_json) {
  Report report{{"name", sources.name(task)}};
  report.add(outcome_report(outcome));
  report.add({{"rhs", sources.origin_of_b(task).value_or("A * ones")},
              {"x0", sources.origin_of_guess(task).value_or("zeros")}});
  if (!is_for_json) return report;
  if (outcome.status != Status::converged) report.add("message", outcome.message);
  if (outcome.columns.empty()) return report;
  std::vector<Report> columns(outcome.columns.size());
  std::ranges::transform(outcome.columns, columns.begin(), outcome_report);
  report.add("columns", std::move(columns));
  return report;
}

// A first guess that is good enough is no cause for alarm.
void warn_of_idle_systems(const Sources& sources, const std::vector<Outcome>& outcomes,
                          double rtol) {
  std::vector<Index> idle;
  for (Index task = 0; task < sources.size(); ++task) {
    if (outcomes[task].status == Status::converged && outcomes[task].iterations == 0 &&
        !sources.origin_of_guess(task)) {
      idle.push_back(task);
    }
  }
  if (idle.empty()) return;
  const char* cause = rtol >= 1 ? "x = 0 meets any --rtol of 1 or more"
                      : sources.origin_of_b(idle.front())
                          ? "the right-hand side is 0 or empty"
                          : "the default right-hand side, A * ones, is 0 or empty; give --rhs";
  warn(fmt::format("there was nothing to solve in {} of {} systems, first in {}: {}", idle.size(),
                   outcomes.size(), sources.name(idle.front()), cause));
}

Exit run_solve(const Arguments& arguments) {
  if (!arguments.has("MATRIX")) throw UsageError("name a matrix; see 'polykos solve --help'");
  solve::detail::Options options{parse_solve_settings(arguments)};
  const Sources sources(arguments.all("MATRIX"), read_given(arguments, "--rhs"),
                        read_given(arguments, "--x0"));
  const std::array givens{std::pair{"rhs", &sources.given_b()},
                          std::pair{"x0", &sources.given_guess()}};
  std::vector<std::filesystem::path> inputs = sources.paths();
  Report parameters = solve_parameters(options.settings);
  for (const auto& [key, given] : givens) {
    if (!*given) continue;
    inputs.push_back(io::parse_location((*given)->name).file);
    parameters.add(key, (*given)->name);
  }
  Job job("solve", arguments, inputs, Job::Kind::segmented);
  for (const auto& [key, given] : givens) {
    if (*given) job.require_same((*given)->name, (*given)->digest());
  }
  options.progress = job.progress();
  options.note = [](const std::string& message) { say("note", message); };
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
    tasks.push_back(task_report(sources, task, outcome, arguments.has("--json")));
    if (outcome.status == Status::converged) continue;
    say("error",
        fmt::format("{}: {}: {}", sources.name(task), name_of(outcome.status), outcome.message));
  }
  warn_of_idle_systems(sources, result.outcomes, options.settings.rtol);
  const Index converged =
      from_first_rank(job.group().ranks(),
                      std::ranges::count(result.outcomes, Status::converged, &Outcome::status));
  Report results;
  results.add("tasks", std::move(tasks));
  results.add({{"systems", sources.size()}, {"converged", converged}, {"spread", result.spread}});
  job.finish(parameters, results, result.digest, result.seconds);
  return converged == sources.size() ? Exit::done : Exit::not_reached;
}

}  // namespace

Command solve_command() {
  return Job::resumable(
      {"solve",
       "Solve sparse systems by preconditioned CG, BiCGStab or GMRES",
       "polykos solve first.mtx second.mtx --output solutions.h5",

       {{"MATRIX", "FILE.mtx|FILE.h5[:/GROUP]", "Matrix Market files, or CSR groups",
         Option::repeated},
        {"--rhs", "FILE[:DATASET|:COLUMN]",
         "b for every system, n or n x k; default: a group's own b, else A * ones"},
        {"--x0", "FILE[:DATASET|:COLUMN]", "The first guess; default: a group's own x0, else 0"},
        {"--method", "auto|cg|bicgstab|gmres",
         "Default: auto, which is CG where A is symmetric, and GMRES if others fail"},
        {"--precondition", "auto|none|jacobi|block-jacobi|ilu0|lu",
         "Default: auto, which is jacobi, or lu where that fails"},
        {"--block-size", "N", "The rows in a block of block-jacobi; default: 8"},
        {"--restart", "N", "GMRES's iterations between restarts; default: 30 to 300, by size"},
        {"--spread", "", "Solve each large system on all the devices together"},
        {"--rtol", "T", "Converged means |b - A x| <= T |b|; default: 1e-8"},
        {"--max-iterations", "N", "Default: ten for each row, and at least 10000"}},
       run_solve},
      "systems");
}

}  // namespace pk::command
