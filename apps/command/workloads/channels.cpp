#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <system_error>

#include <polykos/channels/pipe/filter_pipe.hpp>
#include <polykos/channels/stream.hpp>
#include <polykos/support/error.hpp>

#include "command/common/console.hpp"
#include "command/common/job.hpp"
#include "command/files/read_options.hpp"

namespace pk::command {
namespace {

using namespace channels::detail;

Report report_on(const channels::detail::Result& result) {
  const auto rate = [&](Index in_each_channel) -> Report::Value {
    if (result.seconds <= 0) return {};
    const auto blocks = static_cast<double>(result.channels * result.blocks);
    const double share_of_this_run = 1 - static_cast<double>(result.resumed_blocks) / blocks;
    return share_of_this_run * static_cast<double>(result.channels * in_each_channel) /
           result.seconds;
  };
  return {{"channels", result.channels},
          {"samples", result.samples},
          {"blocks", result.blocks},
          {"threads", result.threads},
          {"batches", result.batches},
          {"blocks_per_s", rate(result.blocks)},
          {"samples_per_s", rate(result.samples)},
          {"latency_median_s", result.latencies.quantile(0.5)},
          {"latency_p99_s", result.latencies.quantile(0.99)}};
}

channels::detail::Options channel_options(const Arguments& arguments) {
  channels::detail::Options options;
  options.block = arguments.integer("--block", 1, Index{1} << 40).value_or(options.block);
  options.threads = arguments.integer("--threads", 1, 1024).value_or(options.threads);
  return options;
}

Exit finish_channels(Job& job, const channels::detail::Result& result, const SignalForm& signal,
                     const io::Reader& taps_file, const Taps& taps, Index block, bool is_oriented) {
  Report parameters{{"input", signal.name}, {"taps", taps_file.name()}, {"block", block}};
  if (signal.is_time_first) parameters.add("time_axis", Index{0});
  job.finish(parameters, report_on(result), result.digest, result.seconds);
  for (const std::string& doubt : doubts_about(result, signal, taps, is_oriented)) warn(doubt);
  return Exit::done;
}

Exit run_on_file(const Arguments& arguments, std::optional<Index> time_axis) {
  for (const char* option : {"--dtype", "--channels", "--stdout"}) {
    if (!arguments.has(option)) continue;
    throw UsageError(
        fmt::format("{} is for standard input; give - as the input, or leave it out", option));
  }
  channels::detail::Options options = channel_options(arguments);
  const io::Reader signal_file(arguments.text("INPUT"), read_options(arguments));
  const Signal signal(signal_file, time_axis);
  const io::Reader taps_file(arguments.text("--taps"), read_options(arguments));
  const Taps taps = read_taps(taps_file, signal.form());

  Job job("channels", arguments, {signal_file.location().file, taps_file.location().file},
          Job::Kind::segmented);
  job.require_same(signal_file);
  job.require_same(taps_file);
  options.output = job.output();
  options.progress = job.progress();
  options.checkpoint = job.checkpoint();
  return finish_channels(job, filter_dataset(job.group(), signal, taps, options), signal.form(),
                         taps_file, taps, options.block, time_axis.has_value());
}

/// Keeps standard output for the samples, and sends whatever else is printed to standard error.
std::function<void(std::string_view)> take_standard_output() {
  const int descriptor = dup(STDOUT_FILENO);
  dup2(STDERR_FILENO, STDOUT_FILENO);
  return [descriptor](std::string_view bytes) {
    while (!bytes.empty()) {
      const ssize_t written = write(descriptor, bytes.data(), bytes.size());
      if (written < 0 && errno != EINTR) {
        throw WriteError(fmt::format("cannot write to standard output ({})",
                                     std::generic_category().message(errno)));
      }
      bytes.remove_prefix(std::max<ssize_t>(written, 0));
    }
  };
}

Exit run_on_standard_input(const Arguments& arguments, std::optional<Index> time_axis) {
  if (Ranks::world().size() > 1) {
    throw UsageError("standard input reaches only one rank; run without mpirun, or name a file");
  }
  PipeOptions options{channel_options(arguments), arguments.text("--output")};
  const io::Reader taps_file(arguments.text("--taps"), read_options(arguments));
  PipeInput input({arguments.text("--dtype"), arguments.integer("--channels", 1, Index{1} << 24),
                   read_options(arguments)});
  if (time_axis == 1 && input.form().channels > 1) {
    throw UsageError(
        "a stream brings one sample of every channel at a time, so its --time-axis is 0");
  }
  const Taps taps = read_taps(taps_file, input.form());

  Job job("channels", arguments, {"/dev/stdin", taps_file.location().file}, Job::Kind::segmented);
  options.output = job.output();
  options.checkpoint = job.checkpoint();
  if (arguments.has("--stdout")) options.pass_on = take_standard_output();
  const channels::detail::Result result = filter_pipe(job.group(), input, taps, options);
  return finish_channels(job, result, input.form(), taps_file, taps, options.block, true);
}

Exit run_channels(const Arguments& arguments) {
  const std::optional<Index> time_axis = arguments.integer("--time-axis", 0, 1);
  return arguments.text("INPUT") == "-" ? run_on_standard_input(arguments, time_axis)
                                        : run_on_file(arguments, time_axis);
}

}  // namespace

Command channels_command() {
  return Job::resumable(
      {"channels",
       "Stream channels of samples through a FIR filter, block by block",
       "polykos channels ecg.h5:/mV --taps lowpass.h5:/taps --block 4096 --output filtered.h5",
       {{"INPUT", "FILE[:DATASET|:COLUMN]",
         "Channels x samples, or one channel; real or complex. - is standard input",
         Option::required},
        {"--taps", "FILE[:DATASET|:COLUMN]",
         "The filter's taps: one series for all channels, or channels x taps", Option::required},
        {"--time-axis", "0|1", "0 if the input is samples x channels (default: 1)"},
        {"--block", "N", "The samples in a block (default: 4096)"},
        {"--threads", "T", "Feed the channels from T threads (default: 1)"},
        {"--dtype", "TYPE",
         "Standard input: raw int16, float32, complex64 and so on (default: text)"},
        {"--channels", "C",
         "Standard input: how many are interleaved (default: 1, or a line's cells)"},
        {"--stdout", "",
         "Standard input: pass the filtered samples on, and report on standard error"}},
       run_channels},
      "blocks, of all channels together");
}

}  // namespace pk::command
