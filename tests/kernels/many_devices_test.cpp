// Also built with 256 lanes on the host, so it covers every collective of a team.
#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include <polykos/polykos.hpp>

#include "support/devices.hpp"

#ifdef POLYKOS_HOST_LANES
#define MANY_DEVICES_TEST(name) KERNEL_TEST(ManyLanes, name)
#else
#define MANY_DEVICES_TEST(name) KERNEL_TEST(ManyDevices, name)
#endif

namespace pk::test {

/// Returns what one device gives, and expects the same bits from more.
inline std::vector<double> on_any_count(
    const std::function<std::vector<double>(const Group&)>& run) {
  std::vector<double> alone = run(devices(1));
  for (const int count : {3, 17, 64}) {
    const Group group = devices({.devices = count, .warn = [](const std::string&) {}});
    EXPECT_TRUE(run(group) == alone) << "on " << count << " devices";
  }
  return alone;
}

inline Array<double> uploaded(const Group& group, const std::vector<double>& values) {
  Array<double> array(group, "values", std::ssize(values));
  deep_copy(array, values);
  return array;
}

inline std::vector<double> sum_and_largest(const Group& group, const std::vector<double>& values) {
  const Array<double> array = uploaded(group, values);
  const auto x = array.read();
  const auto [sum, largest] = parallel_reduce(
      "both", array.range(),
      KOKKOS_LAMBDA(Index i, double& total, double& most) {
        total += x(i);
        most = pk::max(most, x(i));
      },
      Sum<double>{}, Max<double>{});
  return {sum.value(), largest.value()};
}

MANY_DEVICES_TEST(Reduce) {
  const std::vector<double> values = rough_values(100'003, 1);
  const auto found =
      on_any_count([&](const Group& group) { return sum_and_largest(group, values); });
  EXPECT_NEAR(found[0], serial_sum(values), 1e-15 * sum_of_magnitudes(values));
  EXPECT_EQ(found[1], *std::max_element(values.begin(), values.end()));
}

inline std::vector<double> sums_before(const Group& group, const std::vector<double>& values) {
  const Array<double> array = uploaded(group, values);
  const Array<double> sums = zeros_like<double>(array, "sums");
  const auto x = array.read();
  const auto before = sums.write();
  parallel_scan(
      "scan", sums.range(),
      KOKKOS_LAMBDA(Index i, double& sum, bool is_final) {
        if (is_final) before(i) = sum;
        sum += x(i);
      },
      Sum<double>{});
  return to_vector(sums);
}

MANY_DEVICES_TEST(Scan) {
  const std::vector<double> values = rough_values(30'011, 2);
  const auto found = on_any_count([&](const Group& group) { return sums_before(group, values); });
  const double tolerance = 1e-14 * sum_of_magnitudes(values);
  long double exact = 0;
  for (std::size_t i = 0; i < values.size(); exact += values[i++]) {
    ASSERT_NEAR(found[i], static_cast<double>(exact), tolerance) << "at " << i;
  }
}

/// Only large scans have tiles in which a lane takes several items.
struct OneChunk {
  Index* results;
  KOKKOS_FUNCTION void operator()(const FixedTeam& team) const {
    Index values[8];
    Index carry = 1000;
    for (int item = 0; item < 8; ++item) values[item] = team.position_in_chunk<8>(item);
    team.scan_chunk(Sum<Index>{}, values, carry);
    for (int item = 0; item < 8; ++item) results[team.position_in_chunk<8>(item)] = values[item];
  }
};

MANY_DEVICES_TEST(ScanOfSeveralItemsALane) {
  const Array<Index> sums(devices(1), "sums", 8 * FixedTeam::size);
  for_each_device("chunk", sums.group(), [all = sums.write()](const Device& device) {
    launch_teams(device.space(), "chunk", 1, OneChunk{device.shard(all).data()});
  });
  const std::vector<Index> found = to_vector(sums);
  for (Index i = 0; i < sums.size(); ++i) ASSERT_EQ(found[i], 1000 + i * (i - 1) / 2);
}

inline constexpr int bin_count = 5;

struct LargestInBins {
  View<const double> x;
  KOKKOS_FUNCTION void operator()(Index i, double* most) const {
    most[i % bin_count] = pk::max(most[i % bin_count], x(i));
  }
  KOKKOS_FUNCTION void join(double* into, const double* other) const {
    for (int bin = 0; bin < bin_count; ++bin) into[bin] = pk::max(into[bin], other[bin]);
  }
};

/// The sums by reduction, the sums by scattering, and the largest values.
inline std::vector<double> binned(const Group& group, const std::vector<double>& values) {
  const Array<double> array = uploaded(group, values);
  const auto x = array.read();
  const Replicated<double> tables[] = {{group, "reduced", bin_count},
                                       {group, "scattered", bin_count},
                                       {group, "largest", bin_count}};
  parallel_reduce(
      "reduce", array.range(),
      KOKKOS_LAMBDA(Index i, double* sums) { sums[i % bin_count] += x(i); }, tables[0]);
  const auto bins = tables[1].add();
  scatter_add(
      "scatter", array.range(), KOKKOS_LAMBDA(Index i) { bins(i % bin_count) += x(i); });
  parallel_reduce("largest", array.range(), LargestInBins{x}, tables[2]);
  std::vector<double> all;
  for (const auto& table : tables) {
    for (const double value : to_vector(table)) all.push_back(value);
  }
  return all;
}

MANY_DEVICES_TEST(Bins) {
  const std::vector<double> values = rough_values(20'011, 3);
  const auto found = on_any_count([&](const Group& group) { return binned(group, values); });
  for (int bin = 0; bin < bin_count; ++bin) {
    std::vector<double> own;
    for (std::size_t i = bin; i < values.size(); i += bin_count) own.push_back(values[i]);
    EXPECT_NEAR(found[bin], serial_sum(own), 1e-14 * sum_of_magnitudes(own));
    EXPECT_NEAR(found[bin_count + bin], serial_sum(own), 1e-15 * sum_of_magnitudes(own));
    EXPECT_EQ(found[2 * bin_count + bin], *std::max_element(own.begin(), own.end()));
  }
}

/// Item i is i, and weighs 40 if i is a multiple of 100, and otherwise 1.
inline std::vector<double> resampled(const Group& group, const std::vector<double>& numbers) {
  const Array<double> from = uploaded(group, numbers);
  const Array<double> to = zeros_like<double>(from, "to");
  const Weights weights(from, "weights");
  weigh(
      "weigh", weights,
      KOKKOS_LAMBDA(Index i) {
        return Sample{i % 100 == 0 ? std::log(40.0) : 0, 0};
      },
      KOKKOS_LAMBDA(const WeightSummary&){});
  resample(to, from, weights, Scalar<double>(group, 0.5));
  return to_vector(to);
}

MANY_DEVICES_TEST(Resample) {
  std::vector<double> numbers(10'000);
  std::iota(numbers.begin(), numbers.end(), 0);
  const auto found = on_any_count([&](const Group& group) { return resampled(group, numbers); });
  std::vector<int> copies(numbers.size());
  for (const double number : found) ++copies.at(static_cast<std::size_t>(number));
  for (std::size_t i = 0; i < copies.size(); ++i) {
    ASSERT_NEAR(copies[i], (i % 100 == 0 ? 40 : 1) / 1.39, 1) << "of item " << i;
  }
}

inline std::vector<double> smoothed(const Group& group, const std::vector<double>& values,
                                    Index columns) {
  const Array<double, 2> from(group, "from", {std::ssize(values) / columns, columns}, Halo{2});
  const Array<double, 2> to = zeros_like<double>(from, "to");
  deep_copy(from, values);
  exchange_halo(from);
  const auto u = from.read_with_halo();
  const auto v = to.write();
  parallel_for(
      "smooth", from.interior(),
      KOKKOS_LAMBDA(Index i, Index j) { v(i, j) = u(i - 2, j) + u(i + 2, j + 1); });
  return to_vector(to);
}

MANY_DEVICES_TEST(HalosWiderThanShards) {
  constexpr Index rows = 70;
  constexpr Index columns = 37;
  const std::vector<double> values = rough_values(rows * columns, 4);
  const auto found =
      on_any_count([&](const Group& group) { return smoothed(group, values, columns); });
  for (Index at = 2 * columns; at < (rows - 2) * columns; ++at) {
    const bool is_inside = at % columns >= 2 && at % columns < columns - 2;
    ASSERT_EQ(found[at], is_inside ? values[at - 2 * columns] + values[at + 2 * columns + 1] : 0);
  }
}

}  // namespace pk::test
