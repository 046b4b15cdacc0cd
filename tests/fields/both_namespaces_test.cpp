// A program that uses both namespaces, and names neither, has always meant Kokkos's launches.
#include <polykos/polykos.hpp>

#include "support/devices.hpp"

KERNEL_TEST(BothNamespaces, UnqualifiedLaunchesStayKokkoss) {
  using namespace Kokkos;
  using namespace pk;
  const Group group = test::devices(1);
  const UseGroup used(group);
  const auto before = group.counters().launches;
  const RangePolicy<> policy(0, 10);
  const auto nothing = KOKKOS_LAMBDA(int){};
  const auto add = KOKKOS_LAMBDA(int, double& sum) { ++sum; };
  const auto count = KOKKOS_LAMBDA(int, double& sum, bool) { ++sum; };
  double first = 0;
  double second = 0;
  parallel_for("k", policy, nothing);
  parallel_for("k", 10, nothing);
  parallel_for(policy, nothing);
  parallel_for(10, nothing);
  parallel_reduce("k", policy, add, first);
  parallel_reduce("k", 10, add, Kokkos::Sum<double>(first));
  parallel_reduce(policy, add, Kokkos::Sum<double>(first));
  parallel_reduce(10, add, first);
  parallel_reduce("k", policy, KOKKOS_LAMBDA(int, double&, double&){}, first, second);
  parallel_scan("k", policy, count);
  parallel_scan("k", 10, count, first);
  parallel_for(
      Kokkos::TeamPolicy<>(1, 1), KOKKOS_LAMBDA(const Kokkos::TeamPolicy<>::member_type& team) {
        int sum = 0;
        parallel_for(TeamThreadRange(team, 2), [](int) {});
        parallel_reduce(
            TeamThreadRange(team, 2), [](int, int&) {}, sum);
        parallel_reduce(
            ThreadVectorRange(team, 2), [](int, int&) {}, Kokkos::Max<int>(sum));
      });
  EXPECT_EQ(first, 10);
  EXPECT_EQ(group.counters().launches, before);
  pk::parallel_for(10, nothing);
  EXPECT_GT(group.counters().launches, before);
}
