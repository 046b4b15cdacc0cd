// One device scans in one pass where teams have lanes, so this is also built with 256 on the host.
#include <gtest/gtest.h>

#include <cmath>
#include <cstdint>
#include <numbers>
#include <numeric>
#include <vector>

#include <polykos/polykos.hpp>

#include "support/devices.hpp"

namespace pk::test {

/// The sums of squares up to each item of a part, and then their total.
template <class T>
std::vector<T> running_squares(const Group& group, const std::vector<T>& values,
                               detail::Interval part) {
  const Array<T> array(group, "values", std::ssize(values));
  const Array<T> sums = zeros_like<T>(array, "sums");
  deep_copy(array, values);
  const auto x = array.read();
  const auto out = sums.write();
  const Scalar<T> total = parallel_scan(
      "squares", array.range().slice(part.begin, part.end),
      KOKKOS_LAMBDA(Index i, T & sum, bool is_final) {
        sum += x(i) * x(i);
        if (is_final) out(i) = sum;
      },
      Sum<T>{});
  std::vector<T> found = to_vector(sums);
  found.push_back(total.value());
  return found;
}

// One tile, a few, exactly a block of them, and one more than a block.
LANES_TEST(ScanPasses, GiveTheSameBits) {
  for (const Index count : {1, 37, 65'536, 65'537}) {
    const std::vector<double> values = rough_values(count, count);
    const detail::Interval part{count / 5, count - count / 9};
    const std::vector<double> found = running_squares(devices(1), values, part);
    EXPECT_TRUE(found == running_squares(devices(3), values, part)) << count;
    long double exact = 0;
    for (Index i = part.begin; i < part.end; ++i) {
      exact += values[i] * values[i];
      ASSERT_NEAR(found[i], static_cast<double>(exact), static_cast<double>(1e-12 * exact)) << i;
    }
    EXPECT_NEAR(found.back(), static_cast<double>(exact), static_cast<double>(1e-12 * exact));
  }
}

LANES_TEST(ScanPasses, TakeValuesOfFourBytes) {
  std::vector<int> values(100);
  std::iota(values.begin(), values.end(), 0);
  const std::vector<int> found = running_squares(devices(1), values, {0, 100});
  for (int i = 0; i < 100; ++i) ASSERT_EQ(found[i], i * (i + 1) * (2 * i + 1) / 6);
}

/// y(i) = a(i) y(i - 1) + i, whose join depends on the order. Its value fills no whole word.
struct Recurrence {
  struct Map {
    std::uint16_t factor;
    std::uint16_t offset;
    std::uint16_t steps;
  };
  using value_type = Map;
  View<int> y;

  KOKKOS_FUNCTION static Map map_of(Index i) {
    return {static_cast<std::uint16_t>(2 * i + 3), static_cast<std::uint16_t>(i), 1};
  }
  KOKKOS_FUNCTION void init(Map& map) const { map = {1, 0, 0}; }
  KOKKOS_FUNCTION void join(Map& first, const Map& then) const {
    first = {static_cast<std::uint16_t>(1U * first.factor * then.factor),
             static_cast<std::uint16_t>(1U * first.offset * then.factor + then.offset),
             static_cast<std::uint16_t>(first.steps + then.steps)};
  }
  KOKKOS_FUNCTION void operator()(Index i, Map& map, bool is_final) const {
    join(map, map_of(i));
    if (is_final) y(i) = map.offset;
  }
};

LANES_TEST(ScanPasses, KeepTheOrderOfAJoin) {
  const Array<int> y(devices(1), "y", 20'011);
  const auto all = parallel_scan("recurrence", y.range(), Recurrence{y.write()});
  const std::vector<int> found = to_vector(y);
  unsigned expected = 0;
  for (Index i = 0; i < y.size(); ++i) {
    const Recurrence::Map map = Recurrence::map_of(i);
    expected = (expected * map.factor + map.offset) % 65'536;
    ASSERT_EQ(found[i], static_cast<int>(expected)) << i;
  }
  EXPECT_EQ(all.value().steps, y.size());
}

// A replayed pass must not see the totals of the one before it.
LANES_TEST(ScanPasses, AreReplayedInPlace) {
  constexpr int steps = 12;
  std::vector<std::uint64_t> expected(40, 1);
  const Array<std::uint64_t> array(devices(1), "values", std::ssize(expected));
  deep_copy(array, expected);
  const auto x = array.read_write();
  const auto kernel = KOKKOS_LAMBDA(Index i, std::uint64_t & sum, bool is_final) {
    sum += x(i);
    if (is_final) x(i) = sum;
  };
  repeat(array.group(), steps,
         [&] { parallel_scan("again", array.range(), kernel, Sum<std::uint64_t>{}); });
  for (int step = 0; step < steps; ++step) {
    std::partial_sum(expected.begin(), expected.end(), expected.begin());
  }
  EXPECT_EQ(to_vector(array), expected);
}

/// The total, and a digest of the last bits of every sum.
inline std::vector<double> harmonic_numbers(const Group& group, Index count) {
  const Array<std::uint8_t> marks(group, "marks", count);
  const auto mark = marks.write();
  const auto total = parallel_scan(
      "harmonic", marks.range(),
      KOKKOS_LAMBDA(Index i, double& sum, bool is_final) {
        sum += 1 / static_cast<double>(i + 1);
        if (is_final) mark(i) = static_cast<std::uint8_t>(static_cast<Index>(sum * 0x1p48));
      },
      Sum<double>{});
  const auto last_bits = marks.read();
  const auto digest = parallel_reduce(
      "digest", marks.range(),
      KOKKOS_LAMBDA(Index i, Index & sum) { sum += last_bits(i) * (i % 1021); }, Sum<Index>{});
  return {total.value(), static_cast<double>(digest.value())};
}

// More blocks of tiles than a team has lanes, and far more tiles than a small slice holds at once.
LANES_TEST(ScanPasses, FinishOnASmallSlice) {
  SKIP_UNLESS_GPU("2^29 items take too long on the host");
  constexpr Index count = (Index{1} << 29) - 5;
  const std::vector<double> found =
      harmonic_numbers(devices({.devices = 1, .slice_sms = {8}}), count);
  EXPECT_NEAR(found[0], std::log(count) + std::numbers::egamma + 0.5 / count, 1e-12);
  EXPECT_EQ(found, harmonic_numbers(devices(1), count));
  EXPECT_EQ(found, harmonic_numbers(devices(3), count));
}

}  // namespace pk::test
