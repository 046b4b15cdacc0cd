#include <gmock/gmock.h>

#include <algorithm>
#include <numeric>

#include <polykos/polykos.hpp>

#include "ranks/simulated_ranks.hpp"
#include "support/devices.hpp"

namespace pk::test {
namespace {

/// The most messages that any rank sends to bin particles which have all moved up a little.
Index messages_to_bin(int size) {
  const Index rows = Index{8} * size;
  std::vector<double> places(rows);
  std::iota(places.begin(), places.end(), 0);
  std::vector<double> moved = places;
  std::ranges::rotate(moved, moved.begin() + 2);
  Index most = 0;
  run_simulated(size, [&](const Ranks& ranks) {
    const Group group = devices({.devices = 1, .ranks = ranks});
    const Array<double> x(Split::by_rows(group, rows), "x", Halo{1});
    const Cells<1> cells(
        group, "cells",
        {.upper = {static_cast<double>(rows)}, .cells = {rows}, .ends = {Ends::periodic}});
    deep_copy(x, moved);
    const Cost cost = cost_of([&] {
      cells.bin(x);
      group.fence();
    });
    most = std::max(most, cost.messages);
    EXPECT_EQ(to_vector(x), places);
  });
  return most;
}

TEST(LargeGroups, BinWithMessagesThatGrowAsTheLogarithm) {
  // Twice the rounds, and one more look at the keys, for eight times the ranks.
  EXPECT_LE(messages_to_bin(64), 5 * messages_to_bin(8) / 2);
}

}  // namespace
}  // namespace pk::test
