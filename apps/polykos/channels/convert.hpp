#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <type_traits>
#include <utility>
#include <vector>

#include <polykos/channels/signal.hpp>
#include <polykos/support/error.hpp>

namespace pk::channels::detail {

template <class Real, class Stored>
bool holds_exactly(Stored value) {
  constexpr int digits = std::numeric_limits<Stored>::digits;
  if constexpr (digits <= std::numeric_limits<Real>::digits) {
    return true;
  } else {
    // The largest integers round up to a value that could not be converted back.
    const auto rounded = static_cast<Real>(value);
    return rounded < std::ldexp(Real{1}, digits) && static_cast<Stored>(rounded) == value;
  }
}

/// Fills `samples` with a part of a signal, channel by channel. `read(span)` gives them as they are
/// stored, in the signal's own order. Throws InputError for a value that would be rounded.
template <class T, class Read>
void read_converted(const SignalForm& signal, io::ElementType stored_type, const io::Block& part,
                    std::vector<T>& samples, const Read& read) {
  const auto read_into = [&]<class Stored>(std::vector<Stored>& values) {
    values.resize(part.rows * part.columns);
    read(std::span<Stored>(values));
    if (signal.is_time_first && part.rows > 1) values = transposed<Stored>(values, part.columns);
  };
  if (signal.type.is_complex ||
      (!io::ComplexNumber<T> && stored_type == io::element_type_of<PartOf<T>>)) {
    return read_into(samples);
  }
  io::visit_type(stored_type, [&]<class Stored>(Stored /*zero*/) {
    std::vector<Stored> stored;
    read_into(stored);
    const auto lost = std::ranges::find_if_not(stored, holds_exactly<PartOf<T>, Stored>);
    if (lost != stored.end()) {
      const Index at = lost - stored.begin();
      throw InputError(
          fmt::format("{} holds {} at sample {} of channel {}, which {} cannot hold exactly; "
                      "convert the file",
                      signal.name, *lost, part.first_column + at % part.columns,
                      part.first_row + at / part.columns, signal.type.name()));
    }
    samples.resize(stored.size());
    std::ranges::transform(stored, samples.begin(),
                           [](Stored x) { return static_cast<PartOf<T>>(x); });
  });
}

}  // namespace pk::channels::detail
