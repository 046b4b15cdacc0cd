#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <type_traits>

#include <polykos/channels/tile.hpp>
#include <polykos/support/error.hpp>
#include <polykos/workload/digest.hpp>

namespace pk::channels::detail {
namespace {

template <class T, class Stored>
bool holds_exactly(Stored value) {
  constexpr int digits = std::numeric_limits<Stored>::digits;
  if constexpr (digits <= std::numeric_limits<T>::digits) {
    return true;
  } else {
    // The largest integers round up to a value that could not be converted back.
    const auto rounded = static_cast<T>(value);
    return rounded < std::ldexp(T{1}, digits) && static_cast<Stored>(rounded) == value;
  }
}

}  // namespace

template <class T>
void read_samples(const io::Reader& signal, const io::Block& part, std::vector<T>& samples) {
  samples.resize(part.rows * part.columns);
  io::visit_type(signal.element_type(), [&]<class Stored>(Stored) {
    if constexpr (std::is_same_v<Stored, T>) {
      signal.read_block<T>(part, samples);
    } else {
      std::vector<Stored> stored(samples.size());
      signal.read_block<Stored>(part, stored);
      const auto lost = std::ranges::find_if_not(stored, holds_exactly<T, Stored>);
      if (lost != stored.end()) {
        const Index at = lost - stored.begin();
        throw InputError(
            fmt::format("{} holds {} at sample {} of channel {}, which {} cannot hold exactly; "
                        "convert the file",
                        signal.name(), *lost, part.first_column + at % part.columns,
                        part.first_row + at / part.columns, name_of(io::element_type_of<T>)));
      }
      std::ranges::transform(stored, samples.begin(), [](Stored x) { return static_cast<T>(x); });
    }
  });
}

template <class T>
std::uint64_t digest_of_signal(const io::Reader& signal, Rows channels, Index samples) {
  constexpr Index at_once = Index{1} << 20;
  if (samples == 0) return 0;
  const Index rows = std::max<Index>(at_once / samples, 1);
  std::uint64_t digest = 0;
  Index position = channels.begin * samples;
  std::vector<T> values;
  for (Index row = channels.begin; row < channels.end; row += rows) {
    for (Index column = 0; column < samples; column += at_once) {
      read_samples(
          signal,
          {row, std::min(rows, channels.end - row), column, std::min(at_once, samples - column)},
          values);
      for (const T value : values) digest += workload::detail::digest_term(position++, value);
    }
  }
  return digest;
}

template void read_samples(const io::Reader&, const io::Block&, std::vector<float>&);
template void read_samples(const io::Reader&, const io::Block&, std::vector<double>&);
template std::uint64_t digest_of_signal<float>(const io::Reader&, Rows, Index);
template std::uint64_t digest_of_signal<double>(const io::Reader&, Rows, Index);

}  // namespace pk::channels::detail
