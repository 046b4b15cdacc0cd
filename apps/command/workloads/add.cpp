#include <fmt/format.h>

#include <algorithm>

#include <polykos/add/addition.hpp>
#include <polykos/support/error.hpp>
#include <polykos/support/text.hpp>

#include "command/common/console.hpp"
#include "command/common/job.hpp"
#include "command/files/read_options.hpp"

namespace pk::command {
namespace {

using namespace add::detail;

constexpr Index most_elements = Index{1} << 50;

Report::Value bandwidth(Index bytes, double seconds) {
  if (seconds <= 0) return {};
  return static_cast<double>(bytes) / seconds * 1e-9;
}

Exit finish(Job& job, const Report& parameters, const add::detail::Result& result) {
  Report results{{"count", result.count},
                 {"chunks", result.chunks},
                 {"gb_per_s", bandwidth(result.kernel_bytes, result.kernel_seconds)}};
  if (!job.group().is_simulated()) results.add("start_delay_s", result.start_delays);
  job.finish(parameters, results, result.digest, result.seconds);
  if (result.count == 0) warn("the operands are empty, so there was nothing to add");
  if (result.overflows > 0) {
    warn(fmt::format("{} of {} sums overflowed the operands' type; convert them to a wider one",
                     result.overflows, result.count));
  }
  if (result.not_finite > 0 && result.not_finite == result.count) {
    warn("every sum has an operand that is missing, NaN or infinite; check the inputs");
  }
  return Exit::done;
}

add::detail::Options options_for(Job& job, const Arguments& arguments) {
  return {arguments.integer("--chunk", 1, most_elements), job.output(),
          job.measures_balance() && job.group().size() > 1, job.progress()};
}

Report row_for(const Measurement& size) {
  std::vector<double> delays;
  std::vector<double> busy;
  for (const DeviceTiming& timing : size.timings) {
    delays.push_back(timing.start_delay);
    busy.push_back(timing.busy);
  }
  return {{"count", size.count},
          {"gb_per_s", bandwidth(size.total_bytes(), size.seconds())},
          {"start_delay_s", delays},
          {"busy_s", busy}};
}

Report flag(const Cliff& cliff) {
  warn(fmt::format(
      "at {} elements ({:.3g} GiB), device {} took {:.1f} times as long for each byte as at "
      "the size before{}",
      cliff.count, static_cast<double>(12 * cliff.count) / 0x1p30, cliff.device.index, cliff.factor,
      cliff.started_late ? fmt::format(", and started {:.3g} s late", cliff.start_delay) : ""));
  return {{"count", cliff.count},
          {"device", Index{cliff.device.index}},
          {"factor", cliff.factor},
          {"started_late", cliff.started_late}};
}

Exit run_sweep(const Arguments& arguments, std::optional<Index> limit) {
  if (arguments.has("--output") || arguments.has("--chunk")) {
    throw UsageError("--sweep takes neither --output nor --chunk; use --json to keep its figures");
  }
  if (backend_name() == "host") {
    throw UsageError("--sweep times GPUs, and simulated devices give no timing; use a CUDA build");
  }
  Job job("add", arguments, {});
  if (job.measures_balance()) {
    throw UsageError("--sweep would hide a slow device with --balance measured; give weights");
  }
  const Index largest =
      std::clamp<Index>(limit.value_or(most_elements), 1, count_that_fits(job.group(), 0.9));
  std::vector<Measurement> sizes;
  const double seconds = workload::detail::seconds_for(
      job.group(), [&] { sizes = sweep(job.group(), largest, job.progress()); });
  std::vector<Report> rows;
  std::ranges::transform(sizes, std::back_inserter(rows), row_for);
  std::vector<Report> cliffs;
  std::ranges::transform(find_cliffs(sizes), std::back_inserter(cliffs), flag);
  // Of the first size, since the last depends on the memory that happens to be free.
  const std::uint64_t digest = add_generated(job.group(), sizes.front().count, {}).digest;
  job.finish({},
             {{"sweep", rows},
              {"cliffs", cliffs},
              {"count", largest},
              {"gb_per_s", bandwidth(sizes.back().total_bytes(), sizes.back().seconds())}},
             digest, seconds);
  return Exit::done;
}

Exit run_add(const Arguments& arguments) {
  const std::optional<Index> size = arguments.integer("--size", 0, most_elements);
  const bool generates = size || arguments.has("--sweep");
  if (generates ? arguments.has("A") : !arguments.has("B")) {
    throw UsageError("add takes either two inputs, or --size N, or --sweep");
  }
  if (arguments.has("--sweep")) return run_sweep(arguments, size);
  if (size) {
    Job job("add", arguments, {});
    return finish(job, {}, add_generated(job.group(), *size, options_for(job, arguments)));
  }
  const io::Reader a(arguments.text("A"), read_options(arguments));
  const io::Reader b(arguments.text("B"), read_options(arguments));
  require_addable(a, b);
  Job job("add", arguments, {a.location().file, b.location().file});
  job.require_same(a);
  job.require_same(b);
  return finish(job, {{"a", a.name()}, {"b", b.name()}},
                add_datasets(job.group(), a, b, options_for(job, arguments)));
}

}  // namespace

Command add_command() {
  return {"add", "Add two datasets, or find the size at which a device slows down",
          "polykos add a.h5:/x b.h5:/x --output sum.h5",
          Job::options(
              {{"A", "FILE[:DATASET|:COLUMN]", "The first operand"},
               {"B", "FILE[:DATASET|:COLUMN]", "The second, of the same shape and type"},
               {"--size", "N", "Add N generated uint32 instead; with --sweep, the largest size"},
               {"--sweep", "", "Double the size up to 90% of the free memory, and flag any jump"},
               {"--chunk", "N", "The most elements on the devices at once (default: what fits)"}}),
          run_add};
}

}  // namespace pk::command
