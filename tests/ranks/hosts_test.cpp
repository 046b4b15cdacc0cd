// Messages between hosts, on every count of simulated ranks that halves differently.
#include <gmock/gmock.h>

#include <bit>
#include <numeric>
#include <random>

#include <polykos/comm/agreement.hpp>
#include <polykos/comm/detail/failure.hpp>
#include <polykos/support/error.hpp>

#include "ranks/simulated_ranks.hpp"
#include "support/expect_error.hpp"

namespace pk::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

void on_many_counts(const RankProgram& program) {
  for (const int count : {2, 3, 4, 5, 6, 7, 11, 16, 37}) run_simulated(count, program);
}

Index rounds_for(const Ranks& ranks) { return std::bit_width<unsigned>(ranks.size() - 1); }

TEST(Hosts, GatherInTheOrderOfTheRanksInLogarithmicRounds) {
  on_many_counts([](const Ranks& ranks) {
    std::vector<int> numbers(ranks.size());
    std::iota(numbers.begin(), numbers.end(), 0);
    const Cost cost = cost_of([&] { EXPECT_EQ(ranks.each(ranks.rank()), numbers); });
    EXPECT_LE(cost.rounds, rounds_for(ranks));
    EXPECT_LE(cost.messages, 2 * rounds_for(ranks));
    std::vector<int> repeated;
    for (const int rank : numbers) repeated.insert(repeated.end(), rank % 3, rank);
    EXPECT_EQ(ranks.all_gather<int>(std::vector(ranks.rank() % 3, ranks.rank())), repeated);
  });
}

TEST(Hosts, JoinInTheOrderOfTheRanks) {
  on_many_counts([](const Ranks& ranks) {
    using detail::Interval;
    const Interval all =
        ranks.all_reduce(Interval{ranks.rank(), ranks.rank() + 1}, [](Interval low, Interval high) {
          EXPECT_EQ(low.end, high.begin);
          return Interval{low.begin, high.end};
        });
    EXPECT_TRUE((all == Interval{0, ranks.size()}));
  });
}

TEST(Hosts, BroadcastFromAnyRoot) {
  on_many_counts([](const Ranks& ranks) {
    for (int root = 0; root < ranks.size(); ++root) {
      int value = ranks.rank();
      const Cost cost =
          cost_of([&] { ranks.broadcast(std::as_writable_bytes(std::span(&value, 1)), root); });
      EXPECT_EQ(value, root);
      EXPECT_LE(cost.messages, rounds_for(ranks));
    }
  });
}

TEST(Hosts, NoRankPassesABarrierBeforeAllHaveComeToIt) {
  int arrived = 0;
  run_simulated(13, [&](const Ranks& ranks) {
    ++arrived;
    ranks.barrier();
    EXPECT_EQ(arrived, 13);
  });
}

TEST(Hosts, AllToAllDeliversSparseAndDensePatterns) {
  for (const unsigned one_in : {1U, 9U}) {
    const auto part = [&](int from, int to) {
      std::minstd_rand random(from * 100 + to + 1);
      random.discard(2);
      return Ranks::Bytes(random() % one_in == 0 ? 1 + random() % 50 : 0,
                          static_cast<std::byte>(from + 3 * to));
    };
    on_many_counts([&](const Ranks& ranks) {
      std::vector<Ranks::Bytes> parts;
      std::vector<Ranks::Bytes> expected;
      for (int other = 0; other < ranks.size(); ++other) {
        parts.push_back(part(ranks.rank(), other));
        expected.push_back(part(other, ranks.rank()));
      }
      EXPECT_TRUE(ranks.all_to_all({parts.begin(), parts.end()}) == expected);
    });
  }
}

TEST(Hosts, AnExchangeCostsItsPartsAndLogarithmicRounds) {
  run_simulated(64, [](const Ranks& ranks) {
    const Ranks::Bytes bytes(1000, static_cast<std::byte>(ranks.rank()));
    std::map<int, Ranks::Bytes> received;
    const Cost cost = cost_of([&] {
      received = ranks.exchange({{(ranks.rank() + 21) % 64, bytes}});
    });
    const int sender = (ranks.rank() + 43) % 64;
    ASSERT_EQ(received.size(), 1U);
    EXPECT_TRUE(received[sender] == Ranks::Bytes(1000, static_cast<std::byte>(sender)));
    EXPECT_EQ(cost.messages, 6 + 1);
    expect_error<UsageError>(
        [&] {
          ranks.exchange({{64, bytes}});
        },
        {"no partner with the rank 64"});
  });
}

TEST(Hosts, AllHearOfTheLowestRankThatDiffersOrFails) {
  run_simulated(11, [](const Ranks& ranks) {
    require_same(ranks, "the seed", "7");
    const bool is_odd = ranks.rank() == 6 || ranks.rank() == 9;
    EXPECT_THAT([&] { require_same(ranks, "the seed", is_odd ? "" : "7"); },
                ThrowsMessage<InputError>(HasSubstr("the seed: rank 0 has 7, and rank 6 has ;")));
    const auto work = [&] {
      if (is_odd) throw InputError("file " + std::to_string(ranks.rank()));
    };
    EXPECT_THAT([&] { detail::together(ranks, work); },
                ThrowsMessage<InputError>(HasSubstr("rank 6: file 6")));
  });
}

TEST(SimulatedRanks, NoticeADeadlockAndMessagesOfTheWrongSize) {
  const auto all_send = [](const Ranks& ranks) { ranks.send(1 - ranks.rank(), {}); };
  EXPECT_THROW(run_simulated(2, all_send), std::logic_error);
  const auto mismatch = [](const Ranks& ranks) {
    Ranks::Bytes bytes(1 + ranks.rank());
    ranks.broadcast(bytes);
  };
  EXPECT_THROW(run_simulated(2, mismatch), std::logic_error);
}

}  // namespace
}  // namespace pk::test
