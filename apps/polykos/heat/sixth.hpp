#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>

#include <polykos/support/portability.hpp>

namespace pk::heat::detail {

/// `x / 6`, bit for bit. A GPU's division has a branch, which keeps the cells of a patch apart.
POLYKOS_FUNCTION double sixth_of(double x) {
  double sixth = 1.0 / 6;
  const double guess = x * sixth;
  const double excess = std::fma(6.0, guess, -x);
  // The quotient is a sixth of a last place from any tie, or it is subnormal and a tie itself. The
  // double nearest to 1/6 is too small and leaves such a guess alone; the next one moves an odd
  // guess.
  std::uint64_t guess_bits = 0;
  std::uint64_t sixth_bits = 0;
  memcpy(&guess_bits, &guess, sizeof(guess));
  memcpy(&sixth_bits, &sixth, sizeof(sixth));
  sixth_bits += guess_bits & 1;
  memcpy(&sixth, &sixth_bits, sizeof(sixth));
  return std::isfinite(x) ? std::fma(-excess, sixth, guess) : guess;
}

}  // namespace pk::heat::detail
