#include <sys/resource.h>

#include <numeric>
#include <random>

#include <polykos/io/array_io.hpp>
#include <polykos/io/checkpoint.hpp>
#include <polykos/io/series.hpp>

#include "checkpoint/bytes.hpp"
#include "checkpoint/ranks.hpp"
#include "support/expect_error.hpp"

namespace pk::test {
namespace {

/// Every value names its step and its place.
std::vector<std::int32_t> frame_at(Index step, Index size) {
  std::vector<std::int32_t> values(size);
  std::iota(values.begin(), values.end(), static_cast<std::int32_t>(step * size));
  return values;
}

void expect_frames(const std::string& path, const std::vector<Index>& steps, Index size) {
  std::vector<std::int32_t> expected;
  for (const Index step : steps) std::ranges::copy(frame_at(step, size), back_inserter(expected));
  EXPECT_EQ(io::Reader(path + ":/frames/step").read_all<Index>(), steps);
  EXPECT_TRUE(io::Reader(path + ":/frames/x").read_all<std::int32_t>() == expected);
}

TEST_F(AcrossRanks, ASeriesDropsTheFramesThatFollowTheLastSave) {
  const std::string path = shared("frames.h5");
  std::mt19937 random(3);
  std::vector<Index> saved;
  for (int run = 0; run < 8; ++run) {
    const Array<std::int32_t, 2> x(devices(1 + run % 3), "x", {7, 5}, Halo{1});
    io::Series series(path, "x", x);
    io::Checkpoint checkpoint(shared("run.h5"), {.resume = true, .warn = [](auto& /*text*/) {}});
    checkpoint.add(series);
    Index step = checkpoint.restore();
    EXPECT_EQ(series.size(), std::ssize(saved));
    std::vector<Index> steps = saved;
    for (int frame = 0; frame < 5; ++frame) {
      steps.push_back(step += 1 + static_cast<Index>(random() % 9));
      deep_copy(x, frame_at(step, x.size()));
      series.append(step, x);
      if (random() % 3 != 0) continue;
      checkpoint.save_and_wait(step);
      saved = steps;
    }
    series.wait();
    expect_frames(path, steps, x.size());
    if (run % 2 == 0) {
      std::optional<io::Writer> results = series.finish();
      io::write(results ? &*results : nullptr, "/last", x);
      if (results) results->commit();
      ranks.barrier();
      expect_frames(path, steps, x.size());
      EXPECT_EQ(io::Reader(path + ":/last").read_all<std::int32_t>(), frame_at(step, x.size()));
    }
    ranks.barrier();
  }
  EXPECT_GT(saved.size(), 8);
}

class Frames : public testing::Test {
 protected:
  TemporaryFolder folder;
  std::string path = folder / "frames.h5";
  Array<std::int32_t> x{devices(1), "x", 3};
};

TEST_F(Frames, OutgrowTheirTableOfSteps) {
  std::vector<Index> steps((1 << 14) + 2);
  std::iota(steps.begin(), steps.end(), 0);
  io::Series series(path, "x", x);
  for (const Index step : steps) {
    deep_copy(x, frame_at(step, 3));
    series.append(step, x);
  }
  series.wait();
  expect_frames(path, steps, 3);
}

TEST_F(Frames, RefuseMisuseAndReplaceNothingBeforeTheFirst) {
  overwrite(path, "old");
  for (const char* name : {"", "step", "a/b"}) {
    expect_error<UsageError>([&] { io::Series(path, name, x); }, {"cannot be named"});
  }
  expect_error<UsageError>([&] { io::Series(path, "x", x, {{{1.0, 2.0}}}); }, {"2 coordinates"});
  io::Series series(path, "x", x);
  expect_error<UsageError>([&] { series.append(1, Array<float>(x.group(), "y", 3)); }, {"int32"});
  series.wait();
  EXPECT_EQ(contents(path), "old");
  series.append(4, x);
  expect_error<UsageError>([&] { series.append(4, x); }, {"step 4", "from 5 on"});
  io::Checkpoint checkpoint(folder / "run.h5");
  expect_error<UsageError>([&] { checkpoint.add(series); }, {"too late"});
  series.finish();
  expect_error<UsageError>([&] { series.append(5, x); }, {"after finish()"});
}

TEST_F(Frames, ThatFailAreInNoSave) {
  io::Series series(path, "x", x);
  io::Checkpoint checkpoint(folder / "run.h5");
  checkpoint.add(series);
  checkpoint.restore();
  deep_copy(x, frame_at(1, 3));
  series.append(1, x);
  checkpoint.save_and_wait(1);

  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  // The checkpoint would fit.
  const rlimit capped{100'000, usual.rlim_max};
  setrlimit(RLIMIT_FSIZE, &capped);
  series.append(2, x);
  expect_error<WriteError>([&] { checkpoint.save_and_wait(2); }, {path, "File too large"});
  setrlimit(RLIMIT_FSIZE, &usual);
  expect_error<WriteError>([&] { series.append(3, x); }, {path});
  EXPECT_EQ(io::read_checkpoint_summary(folder / "run.h5").value_or(io::CheckpointSummary{}).step,
            1);
  expect_frames(path, {1}, 3);
}

}  // namespace
}  // namespace pk::test
