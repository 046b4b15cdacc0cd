#include <csignal>
#include <numeric>

#include <polykos/exchange/deep_copy.hpp>
#include <polykos/io/hdf5/hdf5.hpp>
#include <polykos/io/reader.hpp>

#include "checkpoint/library.hpp"
#include "support/devices.hpp"

namespace pk::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

/// While it lives, a background save gets no further than its snapshot.
using HeldSave = io::detail::LibraryLock;

struct Pair {
  double first;
  double second;
  bool operator==(const Pair&) const = default;
};

TEST_F(Checkpoints, ComeBackOnAnySplitFromAnyKindOfSnapshot) {
  for_all_splits(3000, [&](const Case& drawn) {
    const TemporaryFolder place;
    const Index columns = drawn.pick(4, 1);
    const std::vector<double> values = rough_values(drawn.rows * columns, drawn.seed);
    const std::vector<Pair> pairs{{1, 2}, {3, static_cast<double>(drawn.seed)}};
    io::CheckpointOptions options = resuming();
    if (drawn.pick(3, 2) > 0) options.most_device_bytes = 0;
    if (drawn.pick(3, 2) > 1) options.most_host_bytes = 0;

    // From the split to one device, and back.
    Index step = 0;
    for (const Group& group : {drawn.group, drawn.alone, drawn.group}) {
      const Array<double, 2> field(group, "field", {drawn.rows, columns}, Halo{1});
      const Replicated<Pair> table(group, "table", 2);
      bool flag = false;
      io::Checkpoint checkpoint(place / "run.h5", options);
      checkpoint.add("field", field);
      checkpoint.add<double>("table", table);
      checkpoint.add("flag", flag);
      ASSERT_EQ(checkpoint.restore(), step);
      if (step == 0) {
        deep_copy(field, values);
        deep_copy(table, pairs);
        flag = true;
      }
      EXPECT_EQ(to_vector(field), values);
      EXPECT_EQ(to_vector(table), pairs);
      EXPECT_TRUE(flag);
      checkpoint.save_and_wait(++step);
    }
    EXPECT_EQ(io::Reader((place / "run.h5:/field").string()).read_all<double>(), values);
    EXPECT_THAT(io::Reader((place / "run.h5:/table").string()).shape(), ElementsAre(2, 2));
  });
}

TEST_F(Checkpoints, WriteTheSnapshotWhileTheRunGoesOnAndSkipWhatFallsDueMeanwhile) {
  // Several slabs on each device.
  std::vector<std::int32_t> before(5'000'003);
  std::iota(before.begin(), before.end(), 0);
  const Index bytes = std::ssize(before) * 4;
  for (const bool has_device_room : {true, false}) {
    const Group group = devices(2);
    const Array<std::int32_t> array(group, "x", std::ssize(before));
    deep_copy(array, before);
    const std::string file = path + (has_device_room ? "d" : "h");
    io::Checkpoint checkpoint(file, resuming({.most_device_bytes = has_device_room ? bytes : 0}));
    checkpoint.add("x", array);
    checkpoint.restore();
    warnings.clear();
    const Index held = group.counters().device_bytes;
    {
      const HeldSave hold;
      EXPECT_TRUE(checkpoint.save(1));
      deep_copy(array, std::vector<std::int32_t>(before.size(), -1));
      group.fence();
      EXPECT_FALSE(checkpoint.save(2));
      EXPECT_FALSE(std::filesystem::exists(file));
    }
    checkpoint.wait();
    EXPECT_TRUE(io::Reader(file).read_all<std::int32_t>() == before);
    EXPECT_EQ(group.counters().device_bytes - held, has_device_room ? bytes : 0);
    EXPECT_EQ(warnings, "");
  }
}

TEST_F(Checkpoints, PauseAndSaySoOnceWithoutRoomForASnapshot) {
  const Array<float> array(devices(3), "x", 1000);
  io::Checkpoint checkpoint(path, resuming({.most_device_bytes = 3999, .most_host_bytes = 3999}));
  checkpoint.add("x", array);
  checkpoint.restore();
  warnings.clear();
  for (const float value : {1.0F, 2.0F}) {
    deep_copy(array, std::vector(1000, value));
    EXPECT_TRUE(checkpoint.save(static_cast<Index>(value)));
    EXPECT_EQ(io::Reader(path).read_all<float>(), std::vector(1000, value));
  }
  EXPECT_THAT(warnings, HasSubstr("the run pauses"));
  EXPECT_EQ(std::ranges::count(warnings, '\n'), 1);
}

TEST_F(Checkpoints, RefuseAnotherRunAndChangeNothing) {
  const Group group = devices(2);
  const Array<double> ones(group, "x", 10);
  deep_copy(ones, std::vector(10, 1.0));
  {
    io::Checkpoint checkpoint(path);
    checkpoint.expect("seed", "1\n<é>");
    checkpoint.add("x", ones);
    checkpoint.restore();
    checkpoint.save_and_wait(5);
  }
  const std::string saved = contents(path);
  const auto expect_refusal = [&](const std::string& phrase, const auto& describe) {
    io::Checkpoint checkpoint(path, resuming());
    const Array<double> zeros(group, "x", 10);
    checkpoint.expect("seed", "1\n<é>");
    checkpoint.add("x", zeros);
    describe(checkpoint);
    expect_error<InputError>([&] { checkpoint.restore(); }, {path, phrase});
    expect_error<UsageError>([&] { checkpoint.save(6); }, {"before restore()"});
    EXPECT_EQ(to_vector(zeros), std::vector(10, 0.0));
    EXPECT_EQ(contents(path), saved);
  };
  using C = io::Checkpoint;
  expect_refusal("<é> there and 2 here", [](C& c) { c.expect("seed", "2"); });
  expect_refusal("rate is not set there and 3 here", [](C& c) { c.expect("rate", "3"); });
  expect_refusal("float32", [&](C& c) { c.add("x", Array<float>(group, "x", 10)); });
  expect_refusal("(11", [&](C& c) { c.add("x", Array<double>(group, "x", 11)); });
  expect_refusal("y is missing there", [&](C& c) { c.add("y", ones); });
}

TEST_F(Checkpoints, RefuseBadNamesAndASecondGroup) {
  io::Checkpoint checkpoint(path);
  const Array<double> array(devices(1), "x", 1);
  for (const char* name : {"", ".", "a/b", "parameters"}) {
    expect_error<UsageError>([&] { checkpoint.add(name, array); }, {"another name"});
  }
  checkpoint.add("x", array);
  expect_error<UsageError>([&] { checkpoint.add("y", Array<double>(devices(1), "y", 1)); },
                           {"another group"});
}

TEST_F(Checkpoints, RunPausesAtEveryMultipleAndSavesTheEnd) {
  std::vector<Index> ends;
  const auto run_to = [&](Index end, Index last_possible) {
    io::Checkpoint checkpoint(path, resuming({.every = 7}));
    Index next = checkpoint.restore();
    return checkpoint.run(end, [&](Index first, Index count) {
      EXPECT_EQ(first, next);
      ends.push_back(next = std::min(first + count, last_possible));
      return next - first;
    });
  };
  EXPECT_EQ(run_to(30, 99), 30);
  EXPECT_EQ(run_to(30, 99), 30);
  EXPECT_EQ(run_to(50, 44), 44);
  EXPECT_THAT(ends, testing::IsSupersetOf({7, 14, 21, 28, 30, 35, 42, 44}));
  expect_error<UsageError>([&] { run_to(43, 99); }, {"already at step 44", "43"});
}

TEST_F(Checkpoints, ASignalSavesAndThrows) {
  Index expected_step = 0;
  for (const int signal : {SIGTERM, SIGINT, SIGUSR1}) {
    io::Checkpoint checkpoint(path, resuming({.every = 1000}));
    EXPECT_EQ(checkpoint.restore(), expected_step++);
    try {
      checkpoint.run(1000, [&](Index /*first*/, Index count) {
        std::raise(signal);
        return count;
      });
      ADD_FAILURE() << "the run was not stopped";
    } catch (const io::Stopped& stopped) {
      EXPECT_EQ(stopped.exit_status(), 128 + signal);
    }
  }
  EXPECT_EQ(std::signal(SIGTERM, SIG_DFL), SIG_DFL);
}

}  // namespace
}  // namespace pk::test
