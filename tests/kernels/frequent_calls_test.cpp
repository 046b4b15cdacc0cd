// On GPUs, a scan or a small call that comes again and again becomes a graph, and a sum stays on
// one device until another needs it. Neither may show.
#include <gmock/gmock.h>

#include <polykos/polykos.hpp>

#include "support/devices.hpp"

namespace pk::test {

inline void add_to(const Array<double>& array, double amount, Index end) {
  const auto x = array.read_write();
  parallel_for(
      "add", array.range().slice(0, end), KOKKOS_LAMBDA(Index i) { x(i) += amount; });
}

inline Scalar<double> total_of(const Array<double>& array) {
  const auto x = array.read();
  return parallel_reduce(
      "sum", array.range(), KOKKOS_LAMBDA(Index i, double& sum) { sum += x(i); }, Sum<double>{});
}

inline void set_to(const Array<double>& array, const Scalar<double>& total, double divisor) {
  const auto x = array.write();
  const auto value = total.read();
  parallel_for(
      "set", array.range(), KOKKOS_LAMBDA(Index i) { x(i) = value() / divisor + 1; });
}

inline Scalar<double> running_sums(const Array<double>& to, const Array<double>& from,
                                   double factor) {
  const auto y = to.write();
  const auto x = from.read();
  return parallel_scan(
      "sums", from.range(),
      KOKKOS_LAMBDA(Index i, double& sum, bool is_final) {
        sum += factor * x(i);
        if (is_final) y(i) = sum;
      },
      Sum<double>{});
}

TEST(FrequentCalls, ScansOfAnySizeFollowTheirValuesAmongOtherWork) {
  const Group group = devices(3);
  const bool has_graphs = group.info({0}).kind != DeviceKind::simulated;
  // The second size is too large for the graph of a loop, and makes the scan's scratch grow.
  for (const Index size : {Index{1000}, Index{has_graphs ? 5'000'000 : 5000}}) {
    const Array<double> terms(group, "terms", size);
    const Array<double> sums(group, "sums", size);
    const auto graphs_before = group.counters().graph_launches;
    for (int call = 1; call <= 60; ++call) {
      const double factor = call % 19 == 0 ? 3 : 1;
      add_to(terms, 1, size);
      if (call == 35) rebalance(group, {1, 0, 2});
      const Scalar<double> total = running_sums(sums, terms, factor);
      const auto count = static_cast<double>(size);
      ASSERT_EQ(total_of(sums).value(), factor * call * count * (count + 1) / 2) << call;
      ASSERT_EQ(total.value(), factor * call * count) << call;
    }
    EXPECT_EQ(group.counters().graph_launches > graphs_before, has_graphs);
  }
}

TEST(FrequentCalls, FollowTheirValuesArraysAndRanges) {
  const Group group = devices(4);
  const Array<double> arrays[] = {{group, "a", 1000}, {group, "b", 1000}};
  double expected[2] = {};
  for (int call = 0; call < 400; ++call) {
    const int which = call / 50 % 2;
    const double amount = call % 97 == 0 ? 3 : 1;
    const Index end = call % 89 == 0 ? 500 : 1000;
    add_to(arrays[which], amount, end);
    expected[which] += amount * static_cast<double>(end);
    if (call == 270) redistribute(arrays[which], {1, 0, 2, 5});
    if (call % 3 != 0) {
      ASSERT_EQ(total_of(arrays[which]).value(), expected[which]) << call;
    }
  }
}

TEST(FrequentCalls, SurviveTheirArrays) {
  const Group group = devices(3);
  for (int round = 1; round <= 3; ++round) {
    const Array<double> array(group, "a", 700);
    for (int call = 0; call < 40; ++call) add_to(array, round, 700);
    EXPECT_EQ(to_vector(array), std::vector<double>(700, 40 * round));
  }
}

TEST(FrequentCalls, HandResultsToEveryDevice) {
  const Array<double> array(devices(4), "a", 1024);
  for (int call = 0; call < 100; ++call) set_to(array, total_of(array), 1024);
  const Scalar<double> total = total_of(array);
  repeat(array.group(), 5, [&] { set_to(array, total, 512); });
  EXPECT_EQ(to_vector(array), std::vector<double>(1024, 201));
}

}  // namespace pk::test
