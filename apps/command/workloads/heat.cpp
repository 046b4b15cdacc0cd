#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include <polykos/heat/relaxation.hpp>
#include <polykos/io/array_io.hpp>
#include <polykos/io/labels.hpp>
#include <polykos/io/series.hpp>
#include <polykos/support/text.hpp>

#include "command/common/console.hpp"
#include "command/common/job.hpp"
#include "command/files/read_options.hpp"
#include "command/workloads/grid_option.hpp"

namespace pk::command {
namespace {

using heat::detail::Survey;

void warn_of_idle_run(const io::Reader& input, const heat::detail::Result& result) {
  if (std::ranges::min(input.shape()) < 3) {
    warn(
        fmt::format("{} is {}, which is all boundary, so there was nothing to relax; every extent "
                    "must be at least 3",
                    input.name(), fmt::join(input.shape(), " x ")));
  } else if (result.steps == 0) {
    warn("no step was taken, so the result is the input; raise --steps");
  }
}

/// Empty if the field's numbers stayed in range.
std::string range_fault(const Survey& first, const Survey& last) {
  if (std::isinf(first.largest)) {
    return "the field holds NaN or infinity, so it cannot converge; check the input";
  }
  if (std::isinf(last.largest))
    return "the sums of neighbours overflowed float64; rescale the field";
  return {};
}

/// `met_tolerance` is nothing unless the run converged.
void warn_of_lost_precision(double largest, std::optional<double> met_tolerance) {
  if (std::fpclassify(largest) == FP_SUBNORMAL) {
    return warn("the whole field has underflowed float64, and lost its precision; rescale it");
  }
  const double tolerance = met_tolerance.value_or(0);
  if (tolerance == 0 || largest == 0) return;
  if (tolerance > 2 * largest) {
    warn(fmt::format("no cell exceeds {:.3g}, so any step meets the tolerance {}; lower it",
                     largest, tolerance));
  } else if (largest + 4 * tolerance == largest) {
    warn(fmt::format(
        "cells reach {:.3g}, where changes above the tolerance {} are lost in rounding; "
        "raise it, or subtract the field's offset",
        largest, tolerance));
  }
}

void label(io::Writer& output, const io::Labels& labels, bool has_frames) {
  if (!has_frames) return output.label({"/u"}, labels);
  // First, so that no coordinate takes its group's name.
  output.show_in_vtk("/u", labels.axes());
  output.label({"/u", "/frames/u"}, labels);
}

template <int Rank>
Exit relax_field(Job& job, const io::Reader& input, heat::detail::Options options,
                 const GridOption& grid) {
  std::optional<io::Labels> labels;
  if (job.output() != nullptr) labels.emplace(input);
  heat::detail::Relaxation<Rank> relaxation(io::read<double, Rank>(
      job.group(), input, Halo{1}, grid.split_of(input.shape(), job.group())));
  std::optional<io::Series> frames;
  if (options.frame_every > 0) {
    io::SeriesOptions shown;
    if (labels) shown.axes = labels->axes();
    options.frames = &frames.emplace(job.release_output(), "u", relaxation.field(), shown);
  }
  const heat::detail::Result result = relaxation.run(options);
  const Survey last = relaxation.survey();
  const std::string fault = range_fault(relaxation.first_survey(), last);

  if (frames) job.set_output(frames->finish());
  if (job.has_output()) io::write(job.output(), "/u", relaxation.field());
  if (labels) label(*job.output(), *labels, frames.has_value());
  Report parameters{{"input", input.name()}, {"most_steps", options.steps}};
  Report results{{"steps", result.steps}, {"residual", result.residual}};
  const bool is_converged =
      options.tolerance && result.residual <= *options.tolerance && fault.empty();
  if (frames) {
    parameters.add("output_every", options.frame_every);
    results.add("frames", frames->size());
  }
  if (options.tolerance) {
    parameters.add("tolerance", *options.tolerance);
    results.add("converged", is_converged);
  }
  if (grid.is_given() || relaxation.field().along().second >= 0) {
    results.add("grid", grid_text(relaxation.field().along(), Rank, job.group().size()));
  }
  job.finish(parameters, results, last.digest, result.seconds);

  warn_of_idle_run(input, result);
  if (frames && frames->size() == 0) {
    warn(fmt::format("the run ended at step {}, before its first frame; lower --output-every",
                     result.steps));
  }
  warn_of_lost_precision(last.largest, is_converged ? options.tolerance : std::nullopt);
  const bool fell_short = options.tolerance && !is_converged;
  if (!fault.empty()) {
    say(fell_short ? "error" : "warning", fault);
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
  options.frame_every = arguments.integer("--output-every", 1, Index{1} << 60).value_or(0);
  if (options.frame_every > 0 && !arguments.has("--output")) {
    throw UsageError("--output-every needs --output FILE.h5");
  }
  const GridOption grid(arguments);
  const io::Reader input(arguments.text("INPUT"), read_options(arguments));
  const std::size_t rank = input.shape().size();
  if (rank != 2 && rank != 3) {
    throw InputError(
        fmt::format("{} has rank {}, and heat needs a field of rank 2 or 3", input.name(), rank));
  }
  std::vector<std::filesystem::path> companions;
  if (options.frame_every > 0)
    companions.push_back(io::Series::xdmf_path(arguments.text("--output")));
  Job job("heat", arguments, {input.location().file}, Job::Kind::resumable, companions);
  options.progress = job.progress();
  options.checkpoint = job.checkpoint();
  if (options.checkpoint != nullptr) {
    options.checkpoint->note("tolerance", options.tolerance
                                              ? std::optional(fmt::to_string(*options.tolerance))
                                              : std::nullopt);
  }
  return rank == 2 ? relax_field<2>(job, input, options, grid)
                   : relax_field<3>(job, input, options, grid);
}

}  // namespace

Command heat_command() {
  return Job::resumable(
      {"heat",
       "Relax a 2-D or 3-D field by Jacobi steps, keeping its boundary",
       "polykos heat plate.h5:/u --steps 10000 --tolerance 1e-6 --output relaxed.h5",
       {{"INPUT", "FILE[:DATASET|:COLUMN]", "The field", Option::required},
        {"--steps", "N", "How many steps, or the most", Option::required},
        {"--tolerance", "T", "Stop when no cell changes by more than T"},
        {"--output-every", "N", "Add a frame to the output at steps N, 2N and so on"},
        {"--grid", "AxB[xC]|auto", "The devices along each dimension of the field"}},
       run_heat},
      "steps");
}

}  // namespace pk::command
