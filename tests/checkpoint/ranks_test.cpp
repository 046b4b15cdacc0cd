#include "checkpoint/ranks.hpp"

#include <csignal>

#include <polykos/array/row_map.hpp>
#include <polykos/io/array_io.hpp>

#include "checkpoint/library.hpp"
#include "support/sanitizer.hpp"

namespace pk::test {
namespace {

const io::CheckpointOptions resuming{.resume = true, .warn = [](const std::string& /*text*/) {}};

io::CheckpointOptions changed(const std::function<void(io::CheckpointOptions&)>& change) {
  io::CheckpointOptions options = resuming;
  change(options);
  return options;
}

void save(const std::string& path, const Array<double>& array, Index step) {
  io::Checkpoint checkpoint(path, resuming);
  checkpoint.add("x", array);
  checkpoint.restore();
  checkpoint.save_and_wait(step);
}

TEST_F(AcrossRanks, EveryKindOfStateComesBackFromEveryKindOfSnapshot) {
  std::vector<Index> offsets{0};
  for (Index row = 0; row < 3000; ++row) offsets.push_back(offsets.back() + row * row % 11);
  const std::vector<double> entries = rough_values(offsets.back(), 1);
  const std::vector<double> rows = rough_values(Index{2} * 5, 2);
  const std::vector<double> row = rough_values(9, 3);
  // The first rank's devices hold nothing, unless it is alone.
  std::vector<double> weights(ranks.size(), 1.0);
  weights.front() = ranks.size() == 1 ? 1 : 0;
  const Group uneven = devices({.devices = 1, .balance = weights});
  constexpr Index plenty = Index{1} << 40;
  for (const auto& [on_devices, on_host] : {std::pair{plenty, plenty}, {0, plenty}, {0, 0}}) {
    const std::string path = shared(std::to_string(on_devices + on_host));
    // Only the last rank is short of room, and the others must follow it.
    int warnings = 0;
    io::CheckpointOptions options{.resume = true, .warn = [&](auto& /*text*/) { ++warnings; }};
    options.most_device_bytes = is_last ? on_devices : plenty;
    options.most_host_bytes = is_last ? on_host : plenty;
    for (const bool saves : {true, false}) {
      const Group& on = saves ? group : uneven;
      const RowMap map(on, "map", offsets);
      const Array<double> ragged(map.entries(), "ragged");
      const Array<double, 2> few(on, "few", {2, 5}, Halo{1});
      const Replicated<double> table(on, "table", 9);
      int number = saves ? 7 : 0;
      io::Checkpoint checkpoint(path, options);
      checkpoint.add("ragged", ragged);
      checkpoint.add("few", few);
      checkpoint.add("table", table);
      checkpoint.add("number", number);
      EXPECT_EQ(checkpoint.restore(), saves ? 0 : 4);
      if (saves) {
        deep_copy(ragged, entries);
        deep_copy(few, rows);
        deep_copy(table, row);
        EXPECT_TRUE(checkpoint.save(4));
        deep_copy(ragged, std::vector<double>(entries.size()));
        checkpoint.wait();
        EXPECT_EQ(io::Reader(path + ":/ragged").read_all<double>(), entries);
        continue;
      }
      EXPECT_EQ(to_vector(ragged), entries);
      EXPECT_EQ(to_vector(few), rows);
      EXPECT_EQ(to_vector(table), row);
      EXPECT_EQ(number, 7);
    }
    // That it starts afresh, and that it pauses.
    EXPECT_EQ(warnings, !is_first ? 0 : on_host == 0 ? 2 : 1);
  }
}

TEST_F(AcrossRanks, AnOwnLoopSavesWhenDueAndStopsOnOneRanksSignal) {
  const std::string path = shared("run.h5");
  const Array<double> x(group, "x", 2000);
  Index step = 0;
  for (const Index every : {0, 3}) {
    io::Checkpoint checkpoint(path, changed([&](auto& options) { options.every = every; }));
    checkpoint.add("x", x);
    EXPECT_EQ(checkpoint.restore(), step);
    const Index signalled_at = step + 40;
    try {
      while (step <= signalled_at) {
        deep_copy(x, rough_values(x.size(), ++step));
        if (is_last && step == signalled_at) std::raise(SIGUSR1);
        checkpoint.save_if_due(step);
        checkpoint.stop_if_signalled(step);
      }
    } catch (const io::Stopped& stopped) {
      EXPECT_EQ(stopped.exit_status(), 128 + SIGUSR1);
    }
    EXPECT_EQ(step, signalled_at);
    EXPECT_EQ(io::Reader(path + ":/x").read_all<double>(), rough_values(x.size(), step));
  }
  // Only a save that fell due can have pushed step 40 out of the previous file.
  EXPECT_NE(io::Reader(path + ".prev:/x").read_all<double>(), rough_values(x.size(), 40));
}

TEST_F(AcrossRanks, SegmentsAreKeptOnceAndComeBackOnEveryRank) {
  const std::string path = shared("run.h5");
  const std::vector<std::string> results{"first", "", "third"};
  {
    io::Checkpoint checkpoint(path, resuming);
    checkpoint.restore();
    for (const std::string& text : results)
      checkpoint.add_segment({std::as_bytes(std::span(text))});
    checkpoint.save_and_wait(3);
  }
  io::Checkpoint checkpoint(path, resuming);
  EXPECT_EQ(checkpoint.restore(), 3);
  std::vector<std::string> found;
  checkpoint.for_each_segment([&](std::span<const std::byte> bytes) {
    found.emplace_back(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  });
  EXPECT_EQ(found, results);
  checkpoint.discard_segments();
  EXPECT_FALSE(std::filesystem::exists(path + ".segments"));
}

TEST_F(AcrossRanks, DamageInAnyRanksShareSendsAllToThePreviousFile) {
  const std::string path = shared("run.h5");
  const Array<double> x(group, "x", 30'000);
  for (const Index step : {1, 2}) save(path, x, step);
  const std::string good = contents(path);
  for (const std::size_t at : {std::size_t{600}, good.size() / 2, good.size() - 1}) {
    ranks.barrier();
    if (is_first) overwrite(path, flipped(good, at));
    io::Checkpoint checkpoint(path, resuming);
    checkpoint.add("x", x);
    EXPECT_EQ(checkpoint.restore(), 1);
  }
}

TEST_F(AcrossRanks, WhatOneRankMeetsIsThrownOnAll) {
  if (ranks.size() == 1) GTEST_SKIP() << "needs several ranks";
  const std::string path = shared("run.h5");
  const std::string last = "rank " + std::to_string(ranks.size() - 1) + ": ";
  const Array<double> x(group, "x", 2000);
  save(path, x, 1);
  expect_error<UsageError>([&] { io::Checkpoint(path, {}); }, {"already exists"});
  expect_error<WriteError>([&] { save(path + "/absent/x", x, 2); }, {"absent/x"});
  const std::string elsewhere = is_last ? std::string(folder / "run.h5") : path;
  expect_error<UsageError>([&] { save(elsewhere, x, 2); }, {last, "is missing", "all ranks share"});
  if (is_last) overwrite(elsewhere, flipped(contents(path), 30));
  expect_error<UsageError>([&] { save(elsewhere, x, 2); }, {last, "differs"});
  {
    io::Checkpoint checkpoint(path, resuming);
    expect_error<UsageError>([&] { save(path, x, 2); }, {"in use by another run"});
    const Array<double> alone(group.subgroup(group.local_devices()), "alone", 5);
    expect_error<UsageError>([&] { checkpoint.add("alone", alone); }, {"CheckpointOptions::ranks"});
    if (is_last) checkpoint.expect("seed", "2");
    expect_error<InputError>([&] { checkpoint.restore(); }, {last, "seed is not set there"});
  }
  io::Checkpoint checkpoint(path, resuming);
  checkpoint.add("x", x);
  EXPECT_EQ(checkpoint.restore(), 1);
  expect_error<UsageError>([&] { checkpoint.save(2 + ranks.rank()); }, {"ranks differ"});
}

TEST_F(AcrossRanks, EachRankCanHaveACheckpointOfItsOwn) {
  const Array<double> x(group.subgroup(group.local_devices()), "x", 100);
  for (int round = 0; round <= ranks.rank(); ++round) {
    io::Checkpoint checkpoint(folder / "run.h5", changed([](auto& all) { all.ranks = Ranks{}; }));
    checkpoint.add("x", x);
    EXPECT_EQ(checkpoint.restore(), round);
    checkpoint.save_and_wait(round + 1);
  }
}

TEST_F(AcrossRanks, NoRankHoldsOrReadsAWholeArray) {
  if (ranks.size() < 3) GTEST_SKIP() << "needs three ranks";
  SKIP_UNLESS_SIMULATED("a GPU's driver takes memory and reads files as it likes");
  SKIP_IF_MEMORY_IS_SANITIZED();
  constexpr Index bytes = Index{192} << 20;
  const std::string path = shared("run.h5");
  const Array<double> x(group, "x", bytes / 8);
  group.fence();
  const auto memory = of_this_process("status", "VmRSS");
  const auto peak = [] { return of_this_process("status", "VmHWM"); };
  if (!memory || !peak() || !bytes_read()) GTEST_SKIP() << "needs Linux's accounts in /proc";
  save(path, x, 1);
  const Index before = bytes_read().value_or(0);
  save(path, x, 1);
  // Its share of the file to verify, and its own rows.
  EXPECT_LT(std::abs(bytes_read().value_or(0) - before - 2 * bytes / ranks.size()), bytes / 50);
  // The snapshot of its rows, and slabs.
  EXPECT_LT((peak().value_or(0) - memory.value_or(0)) << 10, bytes / ranks.size() + (24 << 20));
}

}  // namespace
}  // namespace pk::test
