#include <fmt/format.h>

#include <limits>

#include <polykos/channels/result.hpp>
#include <polykos/io/checkpoint.hpp>
#include <polykos/workload/digest.hpp>

namespace pk::channels::detail {
namespace {

void add_doubts_about_shapes(std::vector<std::string>& doubts, const Result& result,
                             const SignalForm& signal, const Taps& taps, bool is_oriented) {
  const bool seems_transposed =
      !is_oriented && result.samples <= 512 && result.channels > 8 * result.samples;
  if (seems_transposed || result.samples < taps.count()) {
    doubts.push_back(fmt::format(
        "{} was read as channels x samples, {} x {}, for a filter of {} taps; {}", signal.name,
        result.channels, result.samples, taps.count(),
        !is_oriented && result.channels > result.samples
            ? "if its columns are the channels, give --time-axis 0, or transpose it"
            : "the signal is shorter than the filter, so check that they are not swapped"));
  }
  if (signal.is_time_first && taps.filters > 1 && taps.filters == taps.count()) {
    doubts.emplace_back(
        "the taps are square, and were read like the signal: each column is a channel's filter");
  }
}

}  // namespace

void expect_same_filter(io::Checkpoint& checkpoint, SampleType type, Index block,
                        const Taps& taps) {
  checkpoint.expect("precision", type.name());
  checkpoint.expect("block", std::to_string(block));
  workload::detail::expect_input(checkpoint, "taps",
                                 workload::detail::digest_of({taps.rounded_to(type).values}));
  if (taps.filters == 1 && !taps.is_complex) return;
  checkpoint.expect("taps shape", fmt::format("{} x {}", taps.filters, taps.count()));
}

std::vector<std::string> doubts_about(const Result& result, const SignalForm& signal,
                                      const Taps& taps, bool is_oriented) {
  if (result.channels == 0 || result.samples == 0) {
    return {signal.name + " is empty, so there was nothing to filter"};
  }
  std::vector<std::string> doubts;
  add_doubts_about_shapes(doubts, result, signal, taps, is_oriented);
  const std::string precision = taps.type_with(signal).name();
  const double largest_tap = largest_magnitude<double>(taps.values);
  if (largest_tap == 0) {
    doubts.emplace_back("every tap is 0, so the result says nothing about the signal");
  } else if (signal.type.is_single && largest_tap < std::numeric_limits<float>::min()) {
    doubts.emplace_back("the taps underflow float32, the signal's precision; rescale them");
  }
  if (result.faults.is_not_finite) {
    doubts.push_back(fmt::format(
        "the result holds NaN or infinity: the signal does, or the filtered values or their power "
        "overflowed {}; fill the signal's gaps, or rescale it",
        precision));
  }
  if (result.faults.has_underflowed) {
    doubts.push_back(fmt::format(
        "some blocks' filtered values or power underflowed {}; rescale the signal or the taps",
        precision));
  }
  return doubts;
}

}  // namespace pk::channels::detail
