#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gmock/gmock.h>

#include <fstream>

#include <polykos/backend/host/placement.hpp>

#include "support/files.hpp"

namespace pk::detail {
namespace {

/// The CPUs near an invented GPU that has these beside it, which must be below 1024.
Cpus near_gpu_beside(const Cpus& local) {
  std::vector<std::uint32_t> words(32);
  for (const int cpu : local) words[31 - cpu / 32] |= 1U << cpu % 32;
  const test::TemporaryFolder pci;
  std::filesystem::create_directory(pci / "0000:3b:00.0");
  std::ofstream(pci / "0000:3b:00.0" / "local_cpus")
      << fmt::format("{:08x}\n", fmt::join(words, ","));
  return cpus_near("0000:3b:00.0", pci.path());
}

TEST(Placement, StaysInsideTheCpusThatTheProcessWasGiven) {
  const int last = allowed_cpus().back();
  if (last >= 1023) GTEST_SKIP() << "the invented machine has too few CPUs";
  EXPECT_EQ(near_gpu_beside({last, last + 1}), Cpus{last});
  EXPECT_EQ(near_gpu_beside({last + 1}), allowed_cpus());
  EXPECT_EQ(cpus_near("no such device"), allowed_cpus());
}

TEST(Placement, AScopedMoveIsUndone) {
  const Cpus before = cpus_of_this_thread();
  {
    const ScopedPlacement placement({allowed_cpus().back()});
    EXPECT_EQ(cpus_of_this_thread(), Cpus{allowed_cpus().back()});
  }
  EXPECT_EQ(cpus_of_this_thread(), before);
}

}  // namespace
}  // namespace pk::detail
