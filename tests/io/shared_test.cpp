// Files that every rank writes a part of.
#include "checkpoint/ranks.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <numeric>
#include <random>

#include <polykos/farm/farm.hpp>
#include <polykos/io/array_io.hpp>
#include <polykos/io/checkpoint/segments.hpp>
#include <polykos/io/detail/runs.hpp>
#include <polykos/io/series.hpp>
#include <polykos/io/shared_output.hpp>
#include <polykos/io/shared_segments.hpp>

#include "checkpoint/library.hpp"

namespace pk::test {
namespace {

using Values = std::vector<double>;

Values values_in(const std::string& location) { return io::Reader(location).read_all<double>(); }

io::CheckpointOptions quietly_resuming() {
  return {.resume = true, .warn = [](const std::string& /*text*/) {}};
}

/// Writes the array as an output, as a frame and as a checkpoint.
template <class AnyArray>
void write_three_ways(const std::string& folder, const AnyArray& x,
                      const io::CheckpointOptions& options = quietly_resuming()) {
  io::write(folder + "/out.h5", x);
  io::Series frames(folder + "/frames.h5", "x", x);
  frames.append(1, x);
  frames.wait();
  io::Checkpoint checkpoint(folder + "/run.h5", options);
  checkpoint.add("x", x);
  checkpoint.save_and_wait(checkpoint.restore() + 1);
}

void expect_three_files(const std::string& folder, const Values& values) {
  for (const char* location : {"/out.h5:/x", "/frames.h5:/frames/x", "/run.h5:/x"}) {
    EXPECT_TRUE(values_in(folder + location) == values) << location;
  }
  EXPECT_TRUE(io::read_checkpoint_summary(folder + "/run.h5"));
}

TEST(PartsOfAFile, BoxesInAnyOrderFillADatasetAndGiveItsCrc) {
  std::mt19937 random(20);
  for (int round = 0; round < 200; ++round) {
    const auto draw = [&](Index end) { return static_cast<Index>(random()) % end; };
    const std::vector<Index> shape{1 + draw(4), 1 + draw(4), 1 + draw(4)};
    const std::vector<Index> cut{draw(shape[0]), draw(shape[1]), draw(shape[2])};
    const Values all = rough_values(io::detail::element_count(shape), round);
    Values file(all.size());
    std::vector<io::detail::CrcTerm> terms(3, io::detail::CrcTerm(std::ssize(all) * 8));
    std::array corners{0, 1, 2, 3, 4, 5, 6, 7};
    std::ranges::shuffle(corners, random);
    for (const int corner : corners) {
      io::detail::Box box;
      for (int axis = 0; axis < 3; ++axis) {
        const bool is_upper = (corner >> axis & 1) != 0;
        box.start.push_back(is_upper ? cut[axis] : 0);
        box.extents.push_back(is_upper ? shape[axis] - cut[axis] : cut[axis]);
      }
      Values own;
      for (Index k = 0; k < std::ssize(all); ++k) {
        const int corner_of_k = (k / shape[2] / shape[1] >= cut[0] ? 1 : 0) +
                                (k / shape[2] % shape[1] >= cut[1] ? 2 : 0) +
                                (k % shape[2] >= cut[2] ? 4 : 0);
        if (corner_of_k == corner) own.push_back(all[k]);
      }
      const auto put = [&](Index offset, std::span<const std::byte> run) {
        std::ranges::copy(run, std::as_writable_bytes(std::span(file)).begin() + offset);
        terms[corner % 3].add(offset, run);
      };
      const io::detail::Runs runs(shape, box, 8);
      const auto bytes = std::as_bytes(std::span(own));
      const Index first = draw(std::ssize(bytes) + 1);
      runs.for_each(0, bytes.first(first), put);
      runs.for_each(first, bytes.subspan(first), put);
    }
    io::detail::Checksum whole;
    whole.add(std::as_bytes(std::span(all)));
    EXPECT_EQ(file, all);
    EXPECT_EQ(terms[0].value() ^ terms[1].value() ^ terms[2].value(), whole.crc32);
  }
}

TEST(PartsOfAFile, ASegmentCountsOnlyOnceThoseBeforeItAreWritten) {
  const TemporaryFolder folder;
  io::detail::SegmentFile segments(folder / "segments");
  const int descriptor = segments.share().descriptor;
  const io::detail::Checksum start = segments.contents();
  const std::string late = "late";
  std::vector<std::byte> entry;
  io::detail::for_each_part_of_entry({std::as_bytes(std::span(late))}, [&](auto part) {
    entry.insert(entry.end(), part.begin(), part.end());
  });
  io::detail::Checksum sum;
  sum.add(entry);
  const Index offset = segments.reserve(sum);
  segments.add({std::as_bytes(std::span("next", 4))});
  EXPECT_EQ(segments.contents(), start);

  ASSERT_EQ(io::detail::write_fully(descriptor, offset, entry), 0);
  segments.complete(offset);
  segments.verify(segments.contents());
  std::string found;
  segments.for_each(
      [&](auto bytes) { found.append(reinterpret_cast<const char*>(bytes.data()), bytes.size()); });
  EXPECT_EQ(found, "latenext");
}

TEST_F(AcrossRanks, ArraysOfAnySplitAndLayoutAreWrittenAndResumedByTheirOwners) {
  const Shape<3> shape{7, 11, 13};
  const Values values = rough_values(Index{7} * 11 * 13, 1);
  const Array<double, 3, LayoutLeft> left(group, "x", shape, Halo{1});
  const std::string where = shared("");
  for (const int split : {0, 1, 2}) {
    const Array<double, 3> x(group, "x", shape, Halo{1}, Along{split});
    deep_copy(x, values);
    write_three_ways(where, x);
    expect_three_files(where, values);
    ranks.barrier();

    const Array<double, 3> turned(group, "x", shape, Halo{}, Along{(split + 1) % 3});
    io::Checkpoint checkpoint(where + "/run.h5", quietly_resuming());
    checkpoint.add("x", turned);
    EXPECT_EQ(checkpoint.restore(), split + 1);
    EXPECT_TRUE(to_vector(turned) == values);
  }
  write_three_ways(where, left);
  EXPECT_TRUE(to_vector(left) == values);
  EXPECT_TRUE(values_in(where + "/run.h5:/x") == values);
}

// A snapshot lies on the devices or on the host, or there is none.
TEST_F(AcrossRanks, BoxesAreWrittenReadAndResumedOnAnyGrid) {
  constexpr Index plenty = Index{1} << 40;
  const Shape<3> shape{9, 21, 26};
  const std::string where = shared("");
  const std::array splits{Along{0, 1, 2}, Along{1, 2}.on_grid(0, 2), Along{0, 2}.on_grid(1)};
  for (int turn = 0; turn < 3; ++turn) {
    const Values values = rough_values(Index{9} * 21 * 26, turn);
    const Array<double, 3> x(group, "x", shape, Halo{1}, splits[turn]);
    deep_copy(x, values);
    io::CheckpointOptions options = quietly_resuming();
    options.most_device_bytes = turn == 0 ? plenty : 0;
    options.most_host_bytes = turn == 1 ? plenty : 0;
    const std::string own = where + "/" + std::to_string(turn);
    if (is_first) std::filesystem::create_directory(own);
    ranks.barrier();
    write_three_ways(own, x, options);
    expect_three_files(own, values);

    const Along other = splits[(turn + 1) % 3];
    EXPECT_TRUE(to_vector(io::read<double, 3>(group, own + "/out.h5", Halo{2}, other)) == values);
    const Array<double, 3, LayoutLeft> turned(group, "x", shape, Halo{}, other);
    io::Checkpoint checkpoint(own + "/run.h5", options);
    checkpoint.add("x", turned);
    EXPECT_EQ(checkpoint.restore(), 1);
    checkpoint.save_and_wait(2);
    EXPECT_TRUE(to_vector(turned) == values);
    EXPECT_TRUE(values_in(own + "/run.h5:/x") == values);
  }
}

TEST_F(AcrossRanks, EachRankReadsLittleMoreThanItsOwnBoxes) {
  const std::string where = shared("");
  // One index of the first dimension is more than a slab.
  const Array<double, 3> x(group, "x", {2, 1100 * ranks.size(), 1000}, Along{0, 1}.on_grid(1));
  const Values values = rough_values(x.size(), 6);
  deep_copy(x, values);
  io::write(where + "/in.h5", x);
  const auto read = zeros_like<double>(x, "read");
  const io::Reader reader(where + "/in.h5");
  const Index before = bytes_read().value_or(0);
  io::read(read, reader);
  EXPECT_LT(bytes_read().value_or(0) - before, 10 * x.size() / ranks.size());
  EXPECT_TRUE(to_vector(read) == values);
}

TEST_F(AcrossRanks, EachRankWritesItsOwnShareAndSendsNoValues) {
  SKIP_UNLESS_SIMULATED("a GPU's driver writes files as it likes");
  constexpr Index bytes = Index{6} << 20;
  const std::string where = shared("");
  const Array<double, 2> x(group, "x", {1536, 512});
  const Values values = rough_values(x.size(), 2);
  deep_copy(x, values);
  group.fence();
  const auto written = [] { return of_this_process("io", "wchar"); };
  if (!written()) GTEST_SKIP() << "needs Linux's accounts in /proc";
  const Index written_before = written().value_or(0);
  const Index sent_before = ranks.sent().bytes;
  {
    io::Series frames(where + "/frames.h5", "x", x);
    frames.append(1, x);
    io::Checkpoint checkpoint(where + "/run.h5", quietly_resuming());
    checkpoint.add("x", x);
    checkpoint.save_and_wait(checkpoint.restore());
    frames.wait();
  }
  EXPECT_LT(std::abs(written().value_or(0) - written_before - 2 * bytes / ranks.size()),
            bytes / 10);
  // MPI-IO may choose other ranks to make the system calls for this one.
  io::write(where + "/out.h5", x);
  EXPECT_LT(ranks.sent().bytes - sent_before, 10'000);
  expect_three_files(where, values);
}

TEST_F(AcrossRanks, WithoutASharedFolderRankZeroWritesAllAndWarnsOnce) {
  if (ranks.size() == 1) GTEST_SKIP() << "needs several ranks";
  // One path, which leads each rank to its own folder.
  const int own = open((folder / "").c_str(), O_RDONLY | O_DIRECTORY);
  ASSERT_EQ(dup2(own, 900), 900);
  close(own);
  const std::string where = "/proc/self/fd/900";
  const std::string theirs(4096, 't');
  if (!is_first) std::ofstream(folder / "run.h5.tmp") << theirs;
  std::vector<std::string> warnings;
  const auto warn = [&](const std::string& text) { warnings.push_back(text); };
  const Group noting = devices({.devices = 2, .warn = warn});
  const Array<double, 2> x(noting, "x", {700, 2400}, Halo{}, Along{1});
  const Values values = rough_values(x.size(), 3);
  deep_copy(x, values);

  write_three_ways(where, x, {.warn = warn});
  close(900);
  if (!is_first) {
    EXPECT_THAT(names_in(folder / ""), testing::ElementsAre("run.h5.tmp"));
    EXPECT_EQ(contents(folder / "run.h5.tmp"), theirs);
    EXPECT_THAT(warnings, testing::IsEmpty());
    return;
  }
  expect_three_files(folder / "", values);
  EXPECT_THAT(warnings, testing::ElementsAre(testing::HasSubstr("rank 1 does not share")));
}

TEST_F(AcrossRanks, AWriteThatFailsOnOneRankLeavesEveryFileAsItWas) {
  const std::string where = shared("");
  const Array<double> x(group, "x", 300'000);
  const Values values = rough_values(x.size(), 4);
  deep_copy(x, values);
  write_three_ways(where, x);
  // Rank 0's lock file comes and goes with its checkpoint.
  ranks.barrier();
  const auto names = names_in(where);
  ranks.barrier();
  {
    io::Checkpoint checkpoint(where + "/run.h5", quietly_resuming());
    checkpoint.add("x", x);
    checkpoint.restore();
    deep_copy(x, rough_values(x.size(), 5));
    rlimit usual{};
    getrlimit(RLIMIT_FSIZE, &usual);
    const rlimit small{1'000'000, usual.rlim_max};
    if (is_last) setrlimit(RLIMIT_FSIZE, &small);
    expect_error<WriteError>([&] { checkpoint.save_and_wait(2); }, {"run.h5", "File too large"});
    io::Series frames(where + "/frames.h5", "x", x);
    expect_error<WriteError>(
        [&] {
          frames.append(2, x);
          frames.wait();
        },
        {"frames.h5", "File too large"});
    std::optional<io::Writer> writer;
    if (is_first) writer.emplace(where + "/out.h5", io::Writer::Mode::replace);
    expect_error<WriteError>([&] { io::write(writer ? &*writer : nullptr, "x", x); },
                             {"out.h5", "File too large"});
    setrlimit(RLIMIT_FSIZE, &usual);
    if (writer) expect_error<WriteError>([&] { writer->commit(); }, {"out.h5"});
  }
  ranks.barrier();
  EXPECT_EQ(names_in(where), names);
  expect_three_files(where, values);
}

TEST_F(AcrossRanks, AFarmStoresAndKeepsEachResultOnItsOwnRank) {
  constexpr Index tasks = 60;
  constexpr Index width = 2000;
  const std::string where = shared("");
  std::optional<io::Writer> writer;
  std::optional<io::Checkpoint> checkpoint;
  if (is_first) {
    writer.emplace(where + "/out.h5", io::Writer::Mode::replace);
    checkpoint.emplace(where + "/run.h5", io::CheckpointOptions{.every = 7, .ranks = Ranks{}});
    checkpoint->restore();
  }
  const Index sent_before = ranks.sent().bytes;
  io::SharedSegments segments(group, checkpoint ? &*checkpoint : nullptr, 0);
  io::SharedOutput output(group, writer ? &*writer : nullptr);
  ASSERT_TRUE(output.is_shared() && segments.is_shared());
  output.create<double>("/rows", std::array{tasks, width});
  struct Unshippable {
    Values row;
  };
  Farm farm(group, {.stores_on_own_rank = true});
  farm.on_message([&](Index /*subject*/, auto question) { return segments.answer(question); });
  const FarmReport report = farm.run(
      tasks, [](Index task) { return task; },
      [](Worker& /*worker*/, Index task) {
        return Unshippable{Values(width, static_cast<double>(task))};
      },
      [&](Index task, const Unshippable& result) {
        output.write_rows<double>("/rows", task, result.row);
        segments.add({std::as_bytes(std::span(result.row))}, 1,
                     [&](Ranks::Bytes question) { return farm.ask(0, std::move(question)); });
      });
  expect_error<UsageError>([&] { output.write_rows<double>("/rows", tasks, Values(width)); },
                           {"not whole rows"});
  expect_error<UsageError>([&] { farm.ask(0); }, {"for `store`"});
  output.finish();
  EXPECT_EQ(report.stored, tasks);
  EXPECT_LT(ranks.sent().bytes - sent_before, tasks * 400);
  if (!writer || !checkpoint) return;

  writer->commit();
  Values expected;
  for (Index task = 0; task < tasks; ++task)
    expected.insert(expected.end(), width, static_cast<double>(task));
  EXPECT_TRUE(values_in(where + "/out.h5:/rows") == expected);
  checkpoint->save_and_wait(tasks);
  checkpoint.emplace(where + "/run.h5", io::CheckpointOptions{.resume = true, .ranks = Ranks{}});
  EXPECT_EQ(checkpoint->restore(), tasks);
  Values kept;
  checkpoint->for_each_segment([&](std::span<const std::byte> bytes) {
    const std::span<const double> row = Shipping<std::span<const double>>::unpack(bytes);
    kept.insert(kept.end(), row.begin(), row.end());
  });
  std::ranges::sort(kept);
  EXPECT_TRUE(kept == expected);
}

}  // namespace
}  // namespace pk::test
