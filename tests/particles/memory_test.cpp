#include <sys/resource.h>
#include <unistd.h>

#include <fstream>

#include "particles/particles.hpp"
#include "support/sanitizer.hpp"

namespace pk::test {

/// Expects a MemoryError, while the process can get only a little more.
inline void expect_out_of_memory(const std::function<void()>& call) {
  rlimit usual{};
  getrlimit(RLIMIT_AS, &usual);
  rlim_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages;
  const rlimit tight{pages * sysconf(_SC_PAGESIZE) + (16 << 20), usual.rlim_max};
  setrlimit(RLIMIT_AS, &tight);
  expect_error<MemoryError>(call, {"not enough memory"});
  setrlimit(RLIMIT_AS, &usual);
}

struct IsFirst {
  KOKKOS_FUNCTION bool operator()(Index i) const { return i == 0; }
};

struct Flood {
  KOKKOS_FUNCTION void operator()(Index /*i*/, Emitter<double, Index>& out) const {
    for (int copy = 0; copy < 1 << 24; ++copy) out(0, 0);
  }
};

TEST(ParticleMemory, RunningOutChangesNoArray) {
  SKIP_UNLESS_SIMULATED("it limits the process's memory");
  SKIP_IF_MEMORY_IS_SANITIZED();
  constexpr Index rows = 64;
  const Group group = own_devices(2);
  const std::vector<double> before = rough_values(rows, 1);
  const auto keys = array_of(group, "keys", before);
  const auto numbers = array_of(group, "numbers", counting(rows));
  const Cells<1> cells(group, "cells", {.lower = {-1e6}, .upper = {1e6}, .cells = {50}});
  sort_by_key(array_of(group, "warm", before));
  const Array<double, 2> large(group, "large", {rows, 1 << 19});
  group.fence();

  expect_out_of_memory([&] { sort_by_key(keys, numbers, large); });
  expect_out_of_memory([&] { remove_if("first", IsFirst{}, keys, numbers, large); });
  expect_out_of_memory([&] { cells.bin(keys, numbers, large); });
  expect_out_of_memory([&] { emit("flood", 1, Flood{}, keys, numbers); });
  expect_out_of_memory([&] { reserve(keys, 1 << 26); });
  EXPECT_EQ(to_vector(keys), before);
  EXPECT_EQ(to_vector(numbers), counting(rows));
}

}  // namespace pk::test
