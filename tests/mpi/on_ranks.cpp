// Tests that every rank runs, in a program that starts MPI itself. library_test.cpp launches them.
#include <gmock/gmock.h>

#include <future>

#include <polykos/mpi.hpp>
#include <polykos/polykos.hpp>

#include "support/expect_error.hpp"

namespace pk::test {

const Runtime* runtime = nullptr;

struct Number {
  View<double, 2> a;
  KOKKOS_FUNCTION void operator()(Index i, Index j) const { a(i, j) = static_cast<double>(i + j); }
  KOKKOS_FUNCTION void operator()(Index i, Index j, double& sum) const { sum += a(i, j); }
};

double numbered_sum(const Array<double, 2>& a) {
  parallel_for("number", a.range(), Number{a.write()});
  return parallel_reduce("sum", a.range(), Number{a.write()}, Sum<double>{}).value();
}

TEST(OnRanks, AGroupSpansTheWorldAndEachRankHoldsItsShare) {
  const Ranks& ranks = runtime->ranks();
  const Group group = runtime->devices(1 + ranks.rank() % 2);
  ASSERT_EQ(ranks.size(), 3);
  ASSERT_EQ(group.size(), 4);
  EXPECT_EQ(group.info({2}).rank, 1);
  EXPECT_EQ(group.local_devices().front().index, (std::array{0, 1, 3}[ranks.rank()]));
  EXPECT_EQ(group.route({0}, {3}), Route::mpi);
  EXPECT_THAT(group.description(), testing::HasSubstr("3 MPI ranks"));
  const Array<double, 2> a(group, "a", {1024, 128});
  // Simulated devices keep a poisoned row on each side.
  const Index rows = group.is_simulated() ? 258 : 256;
  EXPECT_EQ(group.counters().device_bytes, std::ssize(group.local_devices()) * rows * 128 * 8);
  EXPECT_EQ(numbered_sum(a), 1024 * 128 * 575);
  expect_error<UsageError>([&] { group.subgroup({{0}, {3}}); }, {"is on rank", "local_devices()"});
}

TEST(OnRanks, GroupsOnTheCallersOwnCommunicatorsAreIndependent) {
  const int colour = runtime->ranks().rank() % 2;
  MPI_Comm own = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, colour, 0, &own);
  const Group group = runtime->devices({.devices = 1, .ranks = ranks_of(own)});
  MPI_Comm_free(&own);
  EXPECT_EQ(group.size(), 2 - colour);
  const Index rows = 10 + colour;
  EXPECT_EQ(numbered_sum({group, "a", {rows, 1}}), rows * (rows - 1) / 2);
}

TEST(OnRanks, AReductionSendsTheSameFewSumsWhateverItsSize) {
  const Group group = runtime->devices(1);
  for (const Index rows : {1 << 8, 1 << 20}) {
    const Ranks::Traffic before = group.ranks().sent();
    numbered_sum({group, "a", {rows, 1}});
    const Ranks::Traffic after = group.ranks().sent();
    EXPECT_LE(after.messages - before.messages, 2);
    EXPECT_EQ(group.ranks().all_reduce(after.bytes - before.bytes, std::plus()), 3 * 2 * 38 * 8);
  }
}

TEST(OnRanks, LargeTransfersGoInRoundsOnBothPaths) {
  for (const Route route : {Route::staged, Route::peer}) {
    const Group group = runtime->devices({.devices = 2, .route = route});
    const Array<double, 2> a(group, "a", {600, 2000});
    const double sum = numbered_sum(a);
    const std::vector<double> values = to_vector(a);
    redistribute(a, {0, 0, 0, 1, 0, 9});
    EXPECT_TRUE(to_vector(a) == values);
    EXPECT_EQ(sum, 600.0 * 2000 * 1299);
  }
}

TEST(OnRanks, HostsPassMessages) {
  const Ranks ranks = runtime->ranks().duplicate();
  const std::vector<int> own(ranks.rank(), 7 * ranks.rank());
  EXPECT_THAT(ranks.all_gather<int>(own), testing::ElementsAre(7, 14, 14));
  EXPECT_THAT(ranks.each(ranks.rank()), testing::ElementsAre(0, 1, 2));
  if (ranks.rank() > 0) return ranks.send(0, std::as_bytes(std::span(own)));
  for (int heard = 0; heard < 2;) {
    if (const auto sender = ranks.next_sender()) {
      EXPECT_EQ(ranks.receive(*sender).size(), *sender * sizeof(int));
      ++heard;
    }
  }
  expect_error<UsageError>([&] { ranks.send(3, {}); }, {"no partner with the rank 3"});
}

TEST(OnRanks, AMessageMayExceedTwoGibibytes) {
  const Ranks ranks = runtime->ranks().duplicate();
  constexpr std::size_t size = (std::size_t{1} << 31) + 5;
  if (ranks.rank() == 1) {
    const Ranks::Bytes bytes = ranks.receive(0);
    ASSERT_EQ(bytes.size(), size);
    EXPECT_EQ(bytes[size / 2], std::byte{1});
    EXPECT_EQ(bytes.back(), std::byte{2});
  } else if (ranks.rank() == 0) {
    // Pages that are only read take no memory.
    const std::unique_ptr<std::byte, decltype(&std::free)> bytes(
        static_cast<std::byte*>(std::calloc(size, 1)), std::free);
    bytes.get()[size / 2] = std::byte{1};
    bytes.get()[size - 1] = std::byte{2};
    ranks.send(1, {bytes.get(), size});
  }
}

TEST(OnRanks, AnotherThreadPassesNoMessageAfterAPlainMpiInit) {
  int level = 0;
  MPI_Query_thread(&level);
  if (level >= MPI_THREAD_SERIALIZED) GTEST_SKIP() << "this MPI always permits threads";
  const Ranks ranks = runtime->ranks().duplicate();
  expect_error<UsageError>([&] { std::async(std::launch::async, [&] { ranks.barrier(); }).get(); },
                           {"MPI_Init_thread", "MPI_THREAD_SERIALIZED"});
  ranks.barrier();
}

TEST(OnRanks, NobodyWaitsForARankThatHasLeft) {
  const Group group = runtime->devices({.devices = 1, .ranks = ranks_of(MPI_COMM_WORLD)});
  if (group.ranks().rank() == 2) return;
  expect_error<DeviceError>([&] { group.fence(); }, {"rank 2 ended", "the same calls"});
}

}  // namespace pk::test

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  testing::InitGoogleTest(&argc, argv);
  int status = 0;
  {
    const pk::Runtime runtime;
    pk::test::runtime = &runtime;
    status = RUN_ALL_TESTS();
  }
  MPI_Finalize();
  return status;
}
