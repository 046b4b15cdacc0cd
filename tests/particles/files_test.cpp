#include <polykos/comm/agreement.hpp>
#include <polykos/io/array_io.hpp>
#include <polykos/io/checkpoint.hpp>

#include "particles/particles.hpp"
#include "support/files.hpp"

namespace pk::test {

/// Rank 0's, on every rank.
inline std::string shared_path(const std::filesystem::path& own) {
  std::array<char, 1024> text{};
  own.native().copy(text.data(), text.size() - 1);
  return from_first_rank(Ranks::world(), text).data();
}

/// Each step gains particles, loses some, and sorts the rest.
struct Population {
  explicit Population(const Group& group) : keys(group, "keys", 0), rows(group, "rows", {0}) {}

  void step(Index round) const {
    const auto inject = KOKKOS_LAMBDA(Index i, Emitter<Index, Kokkos::Array<double, 2>> & out) {
      Random random(9, round, i);
      out(static_cast<Index>(random.bits() % 100), {random.uniform(), static_cast<double>(round)});
    };
    emit("inject", 301, inject, keys, rows);
    const auto key = keys.read();
    const auto is_lost = KOKKOS_LAMBDA(Index i) { return (key(i) + i) % 5 == 0; };
    remove_if("absorb", is_lost, keys, rows);
    sort_by_key(keys, rows);
  }

  /// Goes on from the checkpoint, and returns the step at which that was.
  Index run(const std::string& path, Index end) const {
    io::Checkpoint checkpoint(path,
                              {.resume = true, .every = 1, .warn = [](const std::string&) {}});
    checkpoint.add("keys", keys, [&](Index count) { resize(keys, count); });
    checkpoint.add("rows", rows, [&](Index count) { resize(rows, count); });
    const Index start = checkpoint.restore();
    checkpoint.run(end, [&](Index first, Index count) {
      for (Index round = first; round < first + count; ++round) step(round);
      return count;
    });
    return start;
  }

  Array<Index> keys;
  ArrayOf<double* [2], LayoutLeft> rows;
};

TEST(ParticleFiles, ARunWhoseCountChangesIsResumedAndWrittenOnAnyDevices) {
  const Population unbroken(own_devices(1));
  for (Index round = 0; round < 6; ++round) unbroken.step(round);
  ASSERT_GT(unbroken.keys.size(), 301);

  const TemporaryFolder folder;
  const std::string checkpoint = shared_path(folder / "run.h5");
  EXPECT_EQ(Population(devices(2)).run(checkpoint, 2), 0);
  EXPECT_EQ(Population(devices(1)).run(checkpoint, 4), 2);
  const Population last(devices(3));
  EXPECT_EQ(last.run(checkpoint, 6), 4);
  EXPECT_EQ(to_vector(last.keys), to_vector(unbroken.keys));

  const std::string dataset = shared_path(folder / "out.h5:/rows");
  io::write(dataset, last.rows);
  EXPECT_EQ(to_vector(io::read<double, 2>(devices(2), dataset)), to_vector(unbroken.rows));
  last.keys.group().ranks().barrier();
}

}  // namespace pk::test
