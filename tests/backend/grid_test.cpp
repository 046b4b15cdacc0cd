#include <gtest/gtest.h>

#include <random>
#include <vector>

#include <polykos/backend/detail/grid.hpp>

namespace pk::detail {
namespace {

template <int Rank>
void expect_each_item_once(const GridWork& work, const Block& block) {
  ASSERT_LE(block.size(), 256);
  const Grid grid(work, block);
  std::vector<int> visits(work.items());
  for (unsigned number = 0; number < grid.blocks(); ++number) {
    grid.run_threads<Rank>(number, 0, 1, [&](const Index(&at)[Rank]) {
      Index item = 0;
      for (int axis = 0; axis < Rank; ++axis) {
        ASSERT_TRUE(work.axes[axis].contains({at[axis], at[axis] + 1}));
        item = item * work.axes[axis].size() + at[axis] - work.axes[axis].begin;
      }
      ++visits[item];
    });
  }
  EXPECT_TRUE(visits == std::vector<int>(visits.size(), 1));
}

template <int Rank>
void try_grids_of_rank() {
  std::mt19937_64 random(Rank);
  const auto below = [&](Index count) { return static_cast<Index>(random() % count); };
  for (int trial = 0; trial < 40; ++trial) {
    GridWork work{.axes = {}, .rank = Rank, .aligned_index = below(50)};
    Index room = 5000;
    for (Index axis = below(Rank), done = 0; done < Rank; ++done, axis = (axis + 1) % Rank) {
      const Index size = 1 + below(1 + (room - 1) / (Index{1} << below(8)));
      const Index begin = below(3) == 0 ? (Index{1} << 33) + below(2000) : below(70);
      work.axes[axis] = {begin, begin + size};
      room /= size;
    }
    work.is_anchored = Rank < 3 && work.axes[0].size() >= 32 && trial % 2 == 0;
    for (const Block& block : candidate_blocks(work, trial % 3 == 0 ? 4 : 0)) {
      expect_each_item_once<Rank>(work, block);
    }
  }
}

TEST(Grid, EveryBlockVisitsEachItemOnce) {
  try_grids_of_rank<1>();
  try_grids_of_rank<2>();
  try_grids_of_rank<3>();
  try_grids_of_rank<4>();
  try_grids_of_rank<5>();
  try_grids_of_rank<6>();
}

TEST(Grid, FewItemsGetAThreadEach) {
  const GridWork work{.axes = {{0, 1 << 16}}};
  EXPECT_EQ(usual_block(work, 132).depth, 1);
  EXPECT_GE(Grid(work, usual_block(work, 132)).blocks(), 132);
}

TEST(Grid, DivisorsAreExact) {
  std::mt19937 random(5);
  for (int trial = 0; trial < 100'000; ++trial) {
    const auto value = static_cast<unsigned>(1 + (random() % 0x7FFFFFFF >> random() % 31));
    const auto whole = static_cast<unsigned>(0x7FFFFFFF - (random() >> (1 + random() % 31)));
    unsigned quotient = whole;
    ASSERT_EQ(Divisor(value).take_remainder(quotient), whole % value);
    ASSERT_EQ(quotient, whole / value);
  }
}

}  // namespace
}  // namespace pk::detail
