#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <functional>
#include <vector>

#include <polykos/runtime/runtime.hpp>

/// A test whose body is a free function, because nvcc refuses device lambdas in GoogleTest's own.
#define KERNEL_TEST(suite, name)             \
  struct suite##name {                       \
    static void body();                      \
  };                                         \
  TEST(suite, name) { suite##name::body(); } \
  void suite##name::body()

/// A test that `lane_tests` runs again, under another name.
#ifdef POLYKOS_HOST_LANES
#define LANES_TEST(suite, name) KERNEL_TEST(suite##InLanes, name)
#else
#define LANES_TEST(suite, name) KERNEL_TEST(suite, name)
#endif

#define SKIP_UNLESS_SIMULATED(reason) \
  if (pk::backend_name() != "host") GTEST_SKIP() << "needs simulated devices: " reason
#define SKIP_UNLESS_GPU(reason) \
  if (pk::backend_name() != "cuda") GTEST_SKIP() << "needs a GPU: " reason
#define SKIP_UNLESS_PEERS(reason) \
  if (!pk::test::has_peers()) GTEST_SKIP() << "needs peer access: " reason

namespace pk::test {

Group devices(const GroupOptions& options);
inline Group devices(int count) { return devices({.devices = count}); }
/// Whether the first two devices can address each other's memory.
bool has_peers();
/// Devices that have already given their one warning, if they have no peer access.
Group warned_devices(int count);

/// One drawn case of a property.
struct Case {
  /// 1 to 8 devices, with a drawn balance, route and schedule.
  Group group;
  /// One device, for comparing bits.
  Group alone;
  /// Often 0, 1, fewer than the devices, a prime, or next to a power of two.
  Index rows = 0;
  std::uint64_t seed = 0;

  /// From 0 to `count` - 1, fixed by the seed and `salt`.
  Index pick(Index count, int salt) const;
};

/// Runs `property`, which uses GoogleTest's assertions, on seeded cases of up to `most_rows` rows,
/// and shrinks a failing one. Also asserts that many cases had several shards that were not empty.
void for_all_splits(Index most_rows, const std::function<void(const Case&)>& property);

/// Values of very different sizes and both signs, so that the order of a sum shows in its bits.
std::vector<double> rough_values(Index count, std::uint64_t seed);

/// In long double, from the first value to the last.
double serial_sum(const std::vector<double>& values);
double sum_of_magnitudes(const std::vector<double>& values);

}  // namespace pk::test
