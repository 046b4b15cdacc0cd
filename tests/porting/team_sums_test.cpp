// Only teams with lanes sum in shared memory, so this is also built with 256 on the host.
#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <random>
#include <vector>

#include <polykos/polykos.hpp>

#include "support/devices.hpp"

namespace pk::test {

template <class T>
struct AddToBins {
  ScatterView<T> bins;
  View<const T> terms;
  KOKKOS_FUNCTION void operator()(Index i) const { bins(i % bins.extent()) += terms(i); }
};

/// Term i goes to bin i % `bins`.
template <class T>
std::vector<T> bins_of(int device_count, Index bins, const std::vector<T>& terms) {
  const Array<T> array(devices(device_count), "terms", std::ssize(terms));
  const Replicated<T> table(array.group(), "bins", bins);
  deep_copy(array, terms);
  scatter_add("bins", array.range(), AddToBins<T>{table.add(), array.read()});
  return to_vector(table);
}

/// Expects the bits that adding one term after another, with no table, gives.
template <class T>
void expect_serial_bits(Index bins, const std::vector<T>& terms) {
  using Sum = detail::UnorderedSum;
  std::vector<detail::AtomicWord> words(bins * Sum::words);
  for (Index i = 0; i < std::ssize(terms); ++i) {
    Sum::add(&words[i % bins * Sum::words], static_cast<double>(terms[i]));
  }
  const auto bits_of = [](T value) {
    return std::isnan(value) ? 1 : std::bit_cast<std::uint64_t>(static_cast<double>(value));
  };
  for (const int device_count : {1, 3}) {
    const std::vector<T> found = bins_of(device_count, bins, terms);
    for (Index bin = 0; bin < bins; ++bin) {
      ASSERT_EQ(bits_of(found[bin]),
                bits_of(static_cast<T>(Sum::total(&words[bin * Sum::words], 0))))
          << "bin " << bin << " of " << bins << " on " << device_count;
    }
  }
}

inline Index team_terms() { return backend_name() == "cuda" ? 1 << 22 : 60'000; }

/// Every other term of a bin takes back an earlier one's upper digits, so the lower places show.
template <class T>
std::vector<T> cancelling_terms(Index bins, int lowest, int octaves, bool rises, unsigned seed) {
  std::mt19937_64 random(seed);
  const Index half = divide_up(team_terms() / 2, bins) * bins;
  std::vector<T> terms(2 * half);
  for (Index i = 0; i < half; ++i) {
    const auto octave =
        static_cast<int>(rises ? i * octaves / half : static_cast<Index>(random() % octaves));
    const double fraction =
        static_cast<double>(static_cast<std::int64_t>(random()) >> 10) * 0x1p-53;
    terms[i] = static_cast<T>(std::ldexp(fraction, lowest + octave));
    terms[half + i] = octave > octaves - 70 && octaves > 70 ? -terms[i] : terms[i] / 3;
  }
  return terms;
}

LANES_TEST(TeamSums, KeepTheBitsAtAnyRangeOfSizes) {
  unsigned seed = 0;
  for (const Index bins : {1, 61}) {
    for (const bool rises : {false, true}) {
      expect_serial_bits(bins, cancelling_terms<double>(bins, -3, 4, rises, ++seed));
      expect_serial_bits(bins, cancelling_terms<double>(bins, -1080, 200, rises, ++seed));
      expect_serial_bits(bins, cancelling_terms<double>(bins, -1000, 2000, rises, ++seed));
      expect_serial_bits(bins, cancelling_terms<float>(bins, -152, 260, rises, ++seed));
    }
  }
}

// With 36 bytes a bin, these fill a little of a GPU's shared memory or the host's, most, or more.
LANES_TEST(TeamSums, KeepTheBitsAtAnyNumberOfBins) {
  for (const Index bins : {1024, 3001, 6000, 20'011, 30'011}) {
    expect_serial_bits(bins, cancelling_terms<double>(bins, -100, 200, false, 1));
  }
}

LANES_TEST(TeamSums, CarryBothWays) {
  const Index count = team_terms();
  const double all_ones = std::nextafter(1.0, 0.0);
  std::vector<double> terms(count, all_ones);
  for (Index i = 1; i < count; i += 2) terms[i] = -all_ones;
  const double sum = all_ones * static_cast<double>(count) / 2;
  EXPECT_EQ(bins_of(1, 2, terms), (std::vector{sum, -sum}));
}

LANES_TEST(TeamSums, KeepWhatIsNotFinite) {
  using Limits = std::numeric_limits<double>;
  std::vector<double> terms(5000, Limits::max() / 8192);
  terms[2000] = terms[2001] = Limits::infinity();
  terms[3001] = terms[3002] = -Limits::infinity();
  terms[4003] = Limits::quiet_NaN();
  const std::vector<double> found = bins_of(1, 5, terms);
  EXPECT_EQ(found[0], Limits::infinity());
  EXPECT_TRUE(std::isnan(found[1]));
  EXPECT_EQ(found[2], -Limits::infinity());
  EXPECT_TRUE(std::isnan(found[3]));
  EXPECT_EQ(found[4], Limits::max() / 8192 * 1000);
}

template <class T>
void expect_whole_sums(Index bins, int shift) {
  std::mt19937_64 random(bins);
  std::vector<T> terms(team_terms());
  std::vector<T> expected(bins);
  for (Index i = 0; i < std::ssize(terms); ++i) {
    terms[i] = static_cast<T>(static_cast<std::int64_t>(random()) >> shift);
    expected[i % bins] += terms[i];
  }
  EXPECT_EQ(bins_of(2, bins, terms), expected);
}

LANES_TEST(TeamSums, AddIntegersOfBothWidths) {
  for (const Index bins : {3, 12'007}) {
    expect_whole_sums<int>(bins, 55);
    expect_whole_sums<unsigned>(bins, 0);
    expect_whole_sums<Index>(bins, 31);
    expect_whole_sums<std::uint64_t>(bins, 0);
  }
}

}  // namespace pk::test
