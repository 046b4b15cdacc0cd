#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <limits>
#include <random>
#include <thread>

#include <polykos/array/detail/unordered_sum.hpp>

namespace pk::detail {
namespace {

using Words = std::array<AtomicWord, UnorderedSum::words>;
using Limits = std::numeric_limits<double>;

Words words_of(const std::vector<double>& terms) {
  Words sum{};
  for (const double term : terms) UnorderedSum::add(sum.data(), term);
  return sum;
}

double sum_of(const std::vector<double>& terms, double start = 0) {
  return UnorderedSum::total(words_of(terms).data(), start);
}

std::vector<double> terms_within(int octaves, int count, std::mt19937_64& random) {
  std::vector<double> terms;
  const int lowest = static_cast<int>(random() % (2000 - octaves)) - 1074;
  for (int k = 0; k < count; ++k) {
    const auto mantissa = static_cast<double>(static_cast<std::int64_t>(random()) >> 11);
    terms.push_back(std::ldexp(mantissa, lowest + static_cast<int>(random() % octaves)));
  }
  return terms;
}

TEST(UnorderedSum, DoesNotDependOnOrderOrGrouping) {
  std::mt19937_64 random(1);
  for (int round = 0; round < 500; ++round) {
    std::vector<double> terms = terms_within(1 + round * 3, 40, random);
    const Words all = words_of(terms);
    std::shuffle(terms.begin(), terms.end(), random);
    Words merged = words_of({terms.begin(), terms.begin() + 15});
    const Words rest = words_of({terms.begin() + 15, terms.end()});
    for (int which = 0; which < UnorderedSum::words; ++which) {
      UnorderedSum::merge(merged.data(), which, rest[which]);
    }
    ASSERT_EQ(merged, all) << "round " << round;
  }
}

TEST(UnorderedSum, IsCorrectlyRoundedWhereQuadruplePrecisionIsExact) {
  std::mt19937_64 random(2);
  for (int round = 0; round < 500; ++round) {
    const std::vector<double> terms = terms_within(20, 100, random);
#ifdef __SIZEOF_FLOAT128__
    __extension__ __float128 exact = 0;
#else
    long double exact = 0;
#endif
    for (const double term : terms) exact += term;
    ASSERT_EQ(sum_of(terms), static_cast<double>(exact)) << "round " << round;
  }
}

TEST(UnorderedSum, KeepsExtremesAndWhatIsNotFinite) {
  EXPECT_EQ(sum_of({1e20, 1, -1e20}), 1);
  EXPECT_EQ(sum_of({-1e20, 1}, 1e20), 1);
  EXPECT_EQ(sum_of({Limits::denorm_min(), Limits::denorm_min()}), 2 * Limits::denorm_min());
  EXPECT_EQ(sum_of({Limits::max(), Limits::max(), -Limits::max()}), Limits::max());
  EXPECT_EQ(sum_of({Limits::max(), Limits::max()}), Limits::infinity());
  EXPECT_EQ(sum_of({1, -Limits::infinity(), 1e300}), -Limits::infinity());
  EXPECT_TRUE(std::isnan(sum_of({Limits::infinity(), -Limits::infinity()})));
  EXPECT_TRUE(std::isnan(sum_of({1, Limits::quiet_NaN()})));
  EXPECT_TRUE(std::signbit(sum_of({}, -0.0)));
}

TEST(UnorderedSum, HoldsTwoToThe32TermsAndThenBecomesNaN) {
  const double all_ones = std::nextafter(1.0, 0.0);
  Words sum = words_of({all_ones});
  const auto double_it = [&] {
    const Words copy = sum;
    for (int which = 0; which < 4; ++which) UnorderedSum::merge(sum.data(), which, copy[which]);
  };
  for (int doubling = 0; doubling < 32; ++doubling) double_it();
  EXPECT_EQ(UnorderedSum::total(sum.data(), 0), std::ldexp(all_ones, 32));
  double_it();
  EXPECT_TRUE(std::isnan(UnorderedSum::total(sum.data(), 0)));
}

TEST(UnorderedSum, SurvivesThreadsThatRaiseItsPlaces) {
  std::vector<double> rising;
  for (int exponent = -1000; exponent < 1000; exponent += 13) {
    rising.push_back(std::ldexp(0.1, exponent));
  }
  std::vector<Words> sums(2000);
  const auto add_all = [&] {
    for (Words& sum : sums) {
      for (const double term : rising) UnorderedSum::add(sum.data(), term);
    }
  };
  std::thread other(add_all);
  add_all();
  other.join();
  std::vector<double> twice = rising;
  twice.insert(twice.end(), rising.begin(), rising.end());
  EXPECT_EQ(std::ranges::count(sums, words_of(twice)), std::ssize(sums));
}

}  // namespace
}  // namespace pk::detail
