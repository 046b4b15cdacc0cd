#include <fmt/format.h>

#include <cmath>
#include <limits>

#include <polykos/channels/taps.hpp>
#include <polykos/support/error.hpp>

namespace pk::channels::detail {
namespace {

// Which axis of the taps runs over the channels.
int channel_axis_of(const io::Reader& taps, const SignalForm& signal) {
  const std::vector<Index>& shape = taps.shape();
  if (shape.size() != 2) {
    throw InputError(
        fmt::format("{} has rank {}; name taps of rank 1 for all channels, or channels x taps",
                    taps.name(), shape.size()));
  }
  if (signal.channels > 0 && signal.is_time_first && shape[1] == signal.channels) return 1;
  if (signal.channels > 0 && shape[0] == signal.channels) return 0;
  throw InputError(fmt::format(
      "{} is {} x {}, but {} has {} channel{}; give one filter for all, or a {} of taps for each",
      taps.name(), shape[0], shape[1], signal.name, signal.channels,
      signal.channels == 1 ? "" : "s", signal.is_time_first ? "column" : "row"));
}

template <class T>
std::vector<double> read_filters(const io::Reader& taps, bool is_time_first) {
  std::vector<T> values = taps.read_all<T>();
  if (is_time_first) values = transposed<T>(values, taps.shape().front());
  const std::span<const double> parts = parts_of<T>(values);
  return {parts.begin(), parts.end()};
}

void require_finite(const Taps& taps, const std::string& name, bool is_single) {
  const double largest =
      is_single ? double{std::numeric_limits<float>::max()} : std::numeric_limits<double>::max();
  for (Index k = 0; k < std::ssize(taps.values); ++k) {
    if (std::abs(taps.values[k]) <= largest) continue;
    const Index tap = k / (taps.is_complex ? 2 : 1);
    throw InputError(
        fmt::format("{} holds {} at index {}{}; every tap must be a finite {}", name,
                    taps.values[k], tap % taps.count(),
                    taps.filters > 1 ? fmt::format(" of channel {}", tap / taps.count()) : "",
                    is_single ? "float32" : "float64"));
  }
}

}  // namespace

Taps Taps::of(Rows channels) const {
  if (filters == 1) return *this;
  const Index each = std::ssize(values) / filters;
  return {{values.begin() + channels.begin * each, values.begin() + channels.end * each},
          channels.end - channels.begin,
          is_complex};
}

Taps Taps::rounded_to(SampleType type) const {
  Taps rounded = *this;
  if (!type.is_single) return rounded;
  for (double& value : rounded.values) value = static_cast<float>(value);
  return rounded;
}

Taps read_taps(const io::Reader& reader, const SignalForm& signal) {
  constexpr Index most_taps = Index{1} << 24;
  const int channel_axis = reader.is_series() ? 0 : channel_axis_of(reader, signal);
  Taps taps{{}, reader.is_series() ? 1 : signal.channels, reader.is_complex()};
  if (const Index count = reader.size() / taps.filters; count < 1 || count > most_taps) {
    throw InputError(fmt::format("{} has {} taps; give 1 to {}", reader.name(), count, most_taps));
  }
  taps.values = taps.is_complex ? read_filters<std::complex<double>>(reader, channel_axis == 1)
                                : read_filters<double>(reader, channel_axis == 1);
  require_finite(taps, reader.name(), signal.type.is_single);
  return taps;
}

}  // namespace pk::channels::detail
