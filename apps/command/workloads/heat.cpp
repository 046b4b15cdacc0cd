#include <fmt/format.h>

#include <cmath>

#include <polykos/heat/relaxation.hpp>
#include <polykos/io/array_io.hpp>
#include <polykos/support/text.hpp>

#include "command/common/console.hpp"
#include "command/common/job.hpp"
#include "command/files/read_options.hpp"

namespace pk::command {
namespace {

template <int Rank>
Exit relax_field(Job& job, const io::Reader& input, const heat::detail::Options& options) {
  heat::detail::Relaxation<Rank> relaxation(io::read<double, Rank>(job.group(), input, Halo{1}));
  const heat::detail::Result result = relaxation.run(options);

  if (job.has_output()) io::write(job.output(), "/u", relaxation.field());
  Report parameters{{"input", input.name()}, {"most_steps", options.steps}};
  Report results{{"steps", result.steps}, {"residual", result.residual}};
  const bool is_converged = options.tolerance && result.residual <= *options.tolerance;
  if (options.tolerance) {
    parameters.add("tolerance", *options.tolerance);
    results.add("converged", is_converged);
  }
  job.finish(parameters, results, relaxation.digest(), result.seconds);

  const bool fell_short = options.tolerance && !is_converged;
  if (result.steps > 0 && !std::isfinite(result.residual)) {
    say(fell_short ? "error" : "warning",
        "the field holds NaN or infinity, so it cannot converge; check the input");
  } else if (fell_short) {
    say("error", fmt::format("the tolerance {} was not reached in {} steps; raise --steps",
                             *options.tolerance, result.steps));
  }
  return fell_short ? Exit::not_reached : Exit::done;
}

Exit run_heat(const Arguments& arguments) {
  heat::detail::Options options{arguments.integer("--steps", 0, Index{1} << 60).value_or(0)};
  if (arguments.has("--tolerance")) {
    const double tolerance = parse_real("--tolerance", arguments.text("--tolerance"));
    if (tolerance < 0) throw UsageError("--tolerance must be 0 or more");
    options.tolerance = tolerance;
  }
  const io::Reader input(arguments.text("INPUT"), read_options(arguments));
  const std::size_t rank = input.shape().size();
  if (rank != 2 && rank != 3) {
    throw InputError(
        fmt::format("{} has rank {}, and heat needs a field of rank 2 or 3", input.name(), rank));
  }
  Job job("heat", arguments, {input.location().file}, Job::Kind::resumable);
  options.progress = job.progress();
  options.checkpoint =
      job.checkpoint(options.tolerance ? Report{{"tolerance", *options.tolerance}} : Report{});
  return rank == 2 ? relax_field<2>(job, input, options) : relax_field<3>(job, input, options);
}

}  // namespace

Command heat_command() {
  return Job::resumable(
      {"heat",
       "Relax a 2-D or 3-D field by Jacobi steps, keeping its boundary",
       "polykos heat plate.h5:/u --steps 10000 --tolerance 1e-6 --output relaxed.h5",
       {{"INPUT", "FILE[:DATASET|:COLUMN]", "The field", Option::required},
        {"--steps", "N", "How many steps, or the most", Option::required},
        {"--tolerance", "T", "Stop when no cell changes by more than T"}},
       run_heat},
      "steps");
}

}  // namespace pk::command
