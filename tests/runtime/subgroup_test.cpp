#include <gmock/gmock.h>

#include <thread>

#include <polykos/polykos.hpp>

#include "support/devices.hpp"
#include "support/expect_error.hpp"

namespace pk::test {

/// Adds 0, 1, ... steps - 1 to each of 1000 cells, and sums them.
Index sum_of_steps(const Group& group, Index steps) {
  const Array<Index> array(group, "cells", 1000);
  const auto cell = array.read_write();
  repeat(group, steps, [&](const Step& step) {
    parallel_for(
        "count", array.range(), KOKKOS_LAMBDA(Index i) { cell(i) += step(); });
  });
  return parallel_reduce(
             "sum", array.range(), KOKKOS_LAMBDA(Index i, Index & sum) { sum += cell(i); },
             Sum<Index>{})
      .value();
}

TEST(Subgroup, ThreadsLaunchAndReplayAtOnceHoweverTheyWait) {
  for (const Wait wait : {Wait::automatic, Wait::spin, Wait::yield, Wait::block}) {
    GroupOptions options{.devices = 3, .wait = wait};
    if (backend_name() == "cuda" && wait == Wait::yield) options.slice_sms = {8};
    const Group all = devices(options);
    std::vector<Index> sums(6);
    {
      std::vector<std::jthread> threads;
      for (int thread = 0; thread < 6; ++thread) {
        const Group own = all.subgroup({{thread % 3}, {(thread + 1) % 3}});
        EXPECT_EQ(own.info({0}).gpu, all.info({thread % 3}).gpu);
        threads.emplace_back([own, thread, &sums] {
          own.place_this_thread({0});
          for (int round = 0; round < 3; ++round) sums[thread] += sum_of_steps(own, 20 + thread);
        });
      }
    }
    for (int thread = 0; thread < 6; ++thread) {
      EXPECT_EQ(sums[thread], 3 * 1000 * (20 + thread) * (19 + thread) / 2);
    }
  }
}

TEST(Subgroup, OutlivesItsParentAndNeedsRealDevices) {
  EXPECT_EQ(sum_of_steps(devices(2).subgroup({{1}}), 3), 3000);
  expect_error<UsageError>([] { devices(2).subgroup({{2}}); }, {"no device 2"});
  expect_error<UsageError>([] { devices(2).subgroup({}); }, {"sub-group"});
}

}  // namespace pk::test
