#pragma once

#include <cstdint>
#include <vector>

#include <polykos/channels/signal.hpp>

namespace pk::channels::detail {

/// One filter for all channels, or one for each.
struct Taps {
  /// Filter after filter, with both parts of a complex tap in turn.
  std::vector<double> values;
  Index filters = 1;
  bool is_complex = false;

  /// In each filter.
  Index count() const { return std::ssize(values) / filters / (is_complex ? 2 : 1); }
  /// The filters of these channels alone.
  Taps of(Rows channels) const;
  /// As the filter will use them on samples of this type.
  Taps rounded_to(SampleType type) const;
  /// In which they and the signal are filtered.
  SampleType type_with(const SignalForm& signal) const {
    return {signal.type.is_single, signal.type.is_complex || is_complex};
  }
};

/// Takes a series for all channels, or a filter for each with time along the same axis as in the
/// signal. Channels x taps also serves a signal whose time comes first, unless it is square. Throws
/// InputError for another shape, or a tap that is not finite in the signal's precision.
Taps read_taps(const io::Reader& reader, const SignalForm& signal);

}  // namespace pk::channels::detail
