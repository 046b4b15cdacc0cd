#include "harness/expect.hpp"

#include <fmt/format.h>

#include <cmath>
#include <stdexcept>

namespace pk::bench {

void expect_near(std::string_view what, double actual, double expected, double tolerance) {
  if (std::abs(actual - expected) <= tolerance) return;
  throw std::runtime_error(
      fmt::format("{} is {}, not {} within {:.3g}", what, actual, expected, tolerance));
}

void expect_equal(std::string_view what, std::uint64_t actual, std::uint64_t expected) {
  if (actual == expected) return;
  throw std::runtime_error(fmt::format("{} is {}, not {}", what, actual, expected));
}

}  // namespace pk::bench
