#include <sys/resource.h>

#include <array>

#include <polykos/io/checkpoint/file.hpp>
#include <polykos/io/hdf5/hdf5.hpp>

#include "checkpoint/library.hpp"

namespace pk::test {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;

std::span<const std::byte> bytes_of(const std::string& text) {
  return std::as_bytes(std::span(text));
}

std::vector<std::string> segments_of(const io::Checkpoint& checkpoint) {
  std::vector<std::string> all;
  checkpoint.for_each_segment([&](std::span<const std::byte> segment) {
    all.emplace_back(reinterpret_cast<const char*>(segment.data()), segment.size());
  });
  return all;
}

TEST_F(Checkpoints, NoticeAnyFlippedByteAndAnyOtherLength) {
  save_steps({1});
  const std::string good = contents(path);
  const auto is_refused = [&](const std::string& bytes) {
    overwrite(path, bytes);
    try {
      const io::detail::CheckpointFile file(path);
      return false;
    } catch (const InputError&) {
      return true;
    }
  };
  for (std::size_t at = 0; at < good.size(); ++at) {
    ASSERT_TRUE(is_refused(flipped(good, at))) << at;
    ASSERT_TRUE(is_refused(good.substr(0, at))) << at;
  }
  EXPECT_TRUE(is_refused(good + '\0'));
  EXPECT_FALSE(is_refused(good));
}

TEST_F(Checkpoints, FallBackWithAWarningAndNeverKeepTheDamagedFile) {
  const std::vector<std::function<void()>> faults{
      [&] { overwrite(path, flipped(contents(path), 700)); }, [&] { fs::resize_file(path, 900); },
      [&] { fs::resize_file(path, 0); }, [&] { fs::remove(path); }};
  for (const auto& fault : faults) {
    save_steps({1, 2});
    fault();
    EXPECT_EQ(resumed_step(), 1);
    EXPECT_THAT(warnings, HasSubstr("going back to the previous checkpoint"));
    const std::string good = contents(path + ".prev");
    save_steps({3});
    EXPECT_EQ(contents(path + ".prev"), good);
    EXPECT_EQ(resumed_step(), 3);
    EXPECT_EQ(warnings, "");
  }
}

TEST_F(Checkpoints, DoNotKeepAFileThatWasDamagedDuringTheRun) {
  io::Checkpoint checkpoint(path);
  checkpoint.restore();
  checkpoint.save_and_wait(1);
  checkpoint.save_and_wait(2);
  fs::resize_file(path, 900);
  checkpoint.save_and_wait(3);
  EXPECT_EQ(io::detail::CheckpointFile(path + ".prev").header().step, 1);
}

TEST_F(Checkpoints, NeverStartAfreshOverFiles) {
  save_steps({1, 2});
  expect_error<UsageError>([&] { io::Checkpoint{path}; }, {path, "already exists"});
  fs::resize_file(path + ".prev", 900);
  overwrite(path, "notes");
  expect_error<InputError>([&] { resumed_step(); }, {"cannot resume", path + ".prev is damaged"});
  EXPECT_EQ(contents(path), "notes");
  fs::remove(path);
  expect_error<InputError>([&] { resumed_step(); }, {path + " is missing"});
  expect_error<UsageError>([&] { io::Checkpoint{path}; }, {"already exists"});
  fs::remove(path + ".prev");
  EXPECT_EQ(resumed_step(), 0);
  EXPECT_THAT(warnings, HasSubstr("starting afresh"));
}

TEST_F(Checkpoints, RefuseANewerFormatInsteadOfFallingBack) {
  save_steps({1, 2});
  {
    using io::detail::Handle;
    const Handle file(H5Fopen(path.c_str(), H5F_ACC_RDWR, H5P_DEFAULT));
    const Handle version(H5Aopen(file.id(), "polykos_format_version", H5P_DEFAULT));
    const int two = 2;
    ASSERT_GE(H5Awrite(version.id(), H5T_NATIVE_INT, &two), 0);
  }
  const std::string rest = contents(path).substr(io::detail::seal_bytes);
  io::detail::Checksum sum;
  sum.add(bytes_of(rest));
  overwrite(path, seal_for(sum) + rest);
  expect_error<InputError>([&] { resumed_step(); }, {"format version 2", "upgrade"});
}

TEST_F(Checkpoints, ClearLeftoversOnlyUnderTheLock) {
  fs::create_symlink("run.h5", folder / "alias.h5");
  {
    const io::Checkpoint first(path);
    overwrite(path + ".tmp", "");
    overwrite(path + ".prev.tmp", "Polykos checkpoint\nhalf");
    overwrite(path + ".segments", "Polykos segments, format 1\nhalf");
    for (const char* name : {"run.h5", "alias.h5"}) {
      expect_error<UsageError>([&] { io::Checkpoint(folder / name, resuming()); }, {"in use"});
    }
    EXPECT_EQ(names_in(folder.path()).size(), 5);
  }
  overwrite(path + ".lock", "");
  EXPECT_EQ(resumed_step(), 0);
  EXPECT_THAT(names_in(folder.path()), ElementsAre("alias.h5"));
}

TEST_F(Checkpoints, LeaveOtherFilesThatHaveTheirNames) {
  const std::array endings{".tmp", ".prev.tmp", ".segments", ".lock"};
  for (const char* ending : endings) overwrite(path + ending, "notes");
  save_steps({1, 2, 3});
  EXPECT_EQ(resumed_step(), 3);
  EXPECT_EQ(io::detail::CheckpointFile(path + ".prev").header().step, 2);
  {
    io::Checkpoint checkpoint(path, resuming());
    checkpoint.expect("model", "hundreds");
    checkpoint.restore();
    expect_error<UsageError>([&] { checkpoint.add_segment({}); }, {path + ".segments", "move"});
  }
  for (const char* ending : endings) EXPECT_EQ(contents(path + ending), "notes") << ending;

  // As after a kill.
  overwrite(path + ".lock", "");
  save_steps({4});
  EXPECT_EQ(contents(path + ".tmp"), "notes");
  const std::string copy = contents(path);
  overwrite(path + ".tmp", copy);
  save_steps({5});
  EXPECT_EQ(contents(path + ".tmp"), copy);
}

TEST_F(Checkpoints, ReportAFailedSaveAndKeepTheEarlierFiles) {
  save_steps({1, 2});
  const std::string newest = contents(path);
  const std::string previous = contents(path + ".prev");
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  for (const rlim_t cap : {rlim_t{300}, rlim_t{1000}, rlim_t{newest.size() - 1}}) {
    const rlimit capped{cap, usual.rlim_max};
    setrlimit(RLIMIT_FSIZE, &capped);
    expect_error<WriteError>([&] { save_steps({3}); }, {path, "File too large"});
    setrlimit(RLIMIT_FSIZE, &usual);
    EXPECT_EQ(contents(path), newest);
    EXPECT_EQ(contents(path + ".prev"), previous);
    EXPECT_THAT(names_in(folder.path()), ElementsAre("run.h5", "run.h5.prev"));
  }
}

TEST_F(Checkpoints, KeepOnlyTheSegmentsThatAGoodCheckpointNames) {
  {
    io::Checkpoint checkpoint(path);
    checkpoint.restore();
    checkpoint.add_segment({bytes_of("o"), bytes_of("ne")});
    checkpoint.add_segment({});
    checkpoint.save_and_wait(1);
    checkpoint.add_segment({bytes_of("two")});
    checkpoint.save_and_wait(2);
    checkpoint.add_segment({bytes_of("never saved")});
  }
  const auto resumed_segments = [&] {
    io::Checkpoint checkpoint(path, resuming());
    checkpoint.restore();
    return segments_of(checkpoint);
  };
  EXPECT_THAT(resumed_segments(), ElementsAre("one", "", "two"));
  const std::string good = contents(path + ".segments");
  EXPECT_TRUE(good.ends_with("two"));
  for (const std::string& bad : {flipped(good, good.size() - 1), good.substr(0, good.size() - 1)}) {
    overwrite(path + ".segments", bad);
    warnings.clear();
    EXPECT_THAT(resumed_segments(), ElementsAre("one", ""));
    EXPECT_THAT(warnings, HasSubstr(".segments is damaged"));
  }
  overwrite(path + ".segments", flipped(good, good.find("one")));
  expect_error<InputError>(resumed_segments, {"cannot resume", ".segments is damaged"});
  fs::remove(path + ".segments");
  expect_error<InputError>(resumed_segments, {".segments is missing"});
}

TEST_F(Checkpoints, DoNotGrowWithTheSegmentsAndLetThemGoAtTheEnd) {
  {
    io::Checkpoint checkpoint(path);
    checkpoint.restore();
    checkpoint.save_and_wait(0);
    const auto first_size = fs::file_size(path);
    for (Index step = 1; step <= 1000; ++step) {
      checkpoint.add_segment({bytes_of(std::string(1000, 'x'))});
      if (step % 200 == 0) checkpoint.save_and_wait(step);
    }
    EXPECT_EQ(fs::file_size(path), first_size);
    EXPECT_EQ(segments_of(checkpoint).size(), 1000);
    checkpoint.discard_segments();
  }
  EXPECT_THAT(names_in(folder.path()), ElementsAre("run.h5", "run.h5.prev"));
  fs::remove(path);
  EXPECT_EQ(io::Checkpoint(path, resuming()).restore(), 0);
  EXPECT_THAT(warnings, HasSubstr("had finished"));
}

}  // namespace
}  // namespace pk::test
