#include <polykos/channels/stream.hpp>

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

Exit run_channels(const Arguments& arguments) {
  channels::detail::Options options;
  options.block = arguments.integer("--block", 1, Index{1} << 40).value_or(options.block);
  options.threads = arguments.integer("--threads", 1, 1024).value_or(options.threads);
  const io::Reader signal(arguments.text("INPUT"), read_options(arguments));
  require_signal(signal);
  const io::Reader taps(arguments.text("--taps"), read_options(arguments));
  const std::vector<double> tap_values = read_taps(taps, signal);

  Job job("channels", arguments, {signal.location().file, taps.location().file},
          Job::Kind::segmented);
  job.require_same(signal);
  job.require_same(taps);
  options.output = job.output();
  options.progress = job.progress();
  options.checkpoint = job.checkpoint();
  const channels::detail::Result result = filter_dataset(job.group(), signal, tap_values, options);
  job.finish({{"input", signal.name()}, {"taps", taps.name()}, {"block", options.block}},
             report_on(result), result.digest, result.seconds);
  for (const std::string& doubt : doubts_about(result, signal, tap_values)) warn(doubt);
  return Exit::done;
}

}  // namespace

Command channels_command() {
  return Job::resumable(
      {"channels",
       "Stream channels of samples through a FIR filter, block by block",
       "polykos channels ecg.h5:/mV --taps lowpass.h5:/taps --block 4096 --output filtered.h5",
       {{"INPUT", "FILE[:DATASET|:COLUMN]", "Channels x samples, or one channel", Option::required},
        {"--taps", "FILE[:DATASET|:COLUMN]", "The filter's taps", Option::required},
        {"--block", "N", "The samples in a block (default: 4096)"},
        {"--threads", "T", "Feed the channels from T threads (default: 1)"}},
       run_channels},
      "blocks, of all channels together");
}

}  // namespace pk::command
