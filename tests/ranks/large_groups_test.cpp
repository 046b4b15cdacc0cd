// Groups with more devices than a kernel holds addresses of, on many ranks and in one process.
#include <gmock/gmock.h>

#include <numeric>
#include <random>

#include <polykos/polykos.hpp>

#include "ranks/probes.hpp"
#include "support/devices.hpp"

namespace pk::test {
namespace {

Group one_device_each(const Ranks& ranks) { return devices({.devices = 1, .ranks = ranks}); }

using Results = std::vector<double>;

/// Returns what one device gives, and expects its bits from groups of each shape, some of whose
/// devices have no rows.
Results on_large_groups(const std::function<Results(const Group&)>& run) {
  Results alone = run(devices({.devices = 1, .ranks = Ranks{}}));
  for (const std::pair<int, int>& shape : {std::pair{1, 70}, {2, 66}, {5, 3}, {37, 1}}) {
    GroupOptions options{.devices = shape.second, .warn = [](const std::string&) {}};
    std::mt19937 random(shape.first);
    for (int device = 0; device < shape.first * shape.second; ++device) {
      options.balance.push_back(static_cast<double>(random() % 4));
    }
    run_simulated(shape.first, [&](const Ranks& ranks) {
      GroupOptions own = options;
      own.ranks = ranks;
      own.schedule_seed = ranks.rank();
      EXPECT_TRUE(run(devices(own)) == alone) << shape.first << " x " << shape.second;
    });
  }
  return alone;
}

template <class T>
Array<T> array_of(const Group& group, const std::vector<T>& values) {
  Array<T> array(group, "values", std::ssize(values));
  deep_copy(array, values);
  return array;
}

Results operator+(Results first, const Results& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

TEST(LargeGroups, ReduceAndScanToTheBitsOfOneDevice) {
  for (const Index count : {0, 5, 1237}) {
    const std::vector<double> values = rough_values(count, 1);
    const Results found = on_large_groups([&](const Group& group) {
      const Array<double> array = array_of(group, values);
      const auto x = array.read_write();
      const auto add = [x](Index i, double& sum) { sum += x(i); };
      const double total = parallel_reduce("sum", array.range(), add, Sum<double>{}).value();
      // Long tables are joined after fewer rounds.
      const Replicated<double> bins(group, "bins", count == 5 ? 300 : 3);
      parallel_reduce(
          "bins", array.range(), [x](Index i, double* sums) { sums[i % 3] += x(i); }, bins);
      const auto scan = [x](Index i, double& sum, bool is_final) {
        sum += x(i);
        if (is_final) x(i) = sum;
      };
      parallel_scan("scan", array.range(), scan, Sum<double>{});
      return Results{total} + to_vector(bins) + to_vector(array);
    });
    const double tolerance = 1e-14 * sum_of_magnitudes(values);
    EXPECT_NEAR(found.front(), serial_sum(values), tolerance);
    EXPECT_NEAR(found[1] + found[2] + found[3], serial_sum(values), tolerance);
    EXPECT_NEAR(found.back(), serial_sum(values), tolerance);
  }
}

std::vector<Index> any_rows(Index count, Index rows) {
  std::mt19937 random(5);
  std::vector<Index> indices(count);
  // Half of them name one row, whose owner then has more than a batch.
  for (Index& index : indices) index = random() % 2 == 0 ? 3 : static_cast<Index>(random() % rows);
  return indices;
}

TEST(LargeGroups, GatherAndScatterAnyRows) {
  const std::vector<Index> indices = any_rows(900, 300);
  std::vector<double> values(300);
  std::iota(values.begin(), values.end(), 1.0);
  Results gathered;
  Results sums(300);
  for (const Index row : indices) sums[row] += gathered.emplace_back(values[row]);

  const Results found = on_large_groups([&](const Group& group) {
    const Array<Index> rows = array_of(group, indices);
    const Array<double> taken(group, "taken", 900);
    gather(taken, array_of(group, values), rows);
    const Array<double> listed(group, "listed", 300);
    scatter_add(listed, taken, rows);
    const Array<double> anywhere(group, "anywhere", 300);
    const Replicated<double> table(group, "table", 300);
    scatter_add("add", rows.range(),
                [row = rows.read(), term = taken.read(), to = anywhere.add_anywhere(),
                 bins = table.add()](Index i) {
                  to(row(i)) += term(i);
                  bins(row(i)) += term(i);
                });
    return to_vector(taken) + to_vector(listed) + to_vector(anywhere) + to_vector(table);
  });
  EXPECT_EQ(found, gathered + sums + sums + sums);
}

TEST(LargeGroups, HaveReplicasAndGhosts) {
  const std::vector<Index> indices = any_rows(200, 200);
  const std::vector<double> values = rough_values(200, 2);
  const Results found = on_large_groups([&](const Group& group) {
    const Array<Index> rows = array_of(group, indices);
    const Array<double> array = array_of(group, values);
    const Ghosts plan(array.split(), rows);
    all_gather(array);
    exchange_ghosts(array, plan);
    const Array<double> sums(group, "sums", 200);
    parallel_for("read", sums.range(),
                 [row = rows.read(), all = array.read_all(), ghosts = plan.read(array),
                  to = sums.write()](Index i) { to(i) = all(199 - i) + ghosts(row(i)); });
    return to_vector(sums);
  });
  for (Index i = 0; i < 200; ++i) EXPECT_EQ(found[i], values[199 - i] + values[indices[i]]);
}

TEST(LargeGroups, ResampleFromAFewHeavyItems) {
  std::vector<double> numbers(1000);
  std::iota(numbers.begin(), numbers.end(), 0.0);
  const Results found = on_large_groups([&](const Group& group) {
    const Array<double> from = array_of(group, numbers);
    const Array<double> to(group, "to", 1000);
    const Weights weights(from, "weights");
    weigh(
        "weigh", weights, [](Index i) { return Sample{i % 250 == 100 ? 0.0 : -HUGE_VAL}; },
        [](const WeightSummary&) {});
    resample(to, from, weights, Scalar<double>(group, 0.5));
    return to_vector(to);
  });
  for (Index i = 0; i < 1000; ++i) EXPECT_EQ(found[i], numbers[i / 250 * 250 + 100]);
}

TEST(LargeGroups, GatherAndScatterTalkOnlyToTheOwners) {
  run_simulated(64, [](const Ranks& ranks) {
    const Group group = one_device_each(ranks);
    const Array<Index> rows(group, "rows", 256);
    parallel_for("shift", rows.range(), [to = rows.write()](Index i) { to(i) = (i + 40) % 256; });
    const Array<double> a(group, "a", 256);
    const Array<double> b(group, "b", 256);
    // Twice six rounds to agree, and then the row numbers and the values.
    EXPECT_EQ(cost_of([&] { gather(a, b, rows); }).messages, 14);
    EXPECT_EQ(cost_of([&] { scatter_add(a, b, rows); }).messages, 14);
    EXPECT_EQ(cost_of([&] { all_gather(a); }).messages, 6);
  });
}

TEST(LargeGroups, AGatherIsOffOnceItsLoopHasStopped) {
  run_simulated(3, [](const Ranks& ranks) {
    const Group group = one_device_each(ranks);
    const Array<Index> rows = array_of<Index>(group, {1, 2, 0});
    const Array<double> from = array_of<double>(group, {1, 2, 3});
    const Array<double> to(group, "to", 3);
    repeat_until(group, 40, [&](const Step&) {
      const auto grow = [x = from.read_write()](Index i, double& sum) { sum += x(i) += 1; };
      stop_if(parallel_reduce("grow", from.range(), grow, Sum<double>{}) > 13.0);
      gather(to, from, rows);
    });
    EXPECT_THAT(to_vector(to), testing::ElementsAre(4, 5, 3));
  });
}

TEST(LargeGroups, SendALogarithmicNumberOfMessages) {
  for (const Probe probe : {probe_reduction, probe_scan}) {
    const Cost cost = cost_on_ranks(probe, 128, one_device_each);
    EXPECT_EQ(cost.messages, 7);
    EXPECT_EQ(cost.rounds, 7);
  }
  EXPECT_LE(cost_on_ranks(probe_filter_step, 64, one_device_each).messages, 2 * 6 + 2);
}

TEST(LargeGroups, SendTheHalosOfBoxesToSixNeighbours) {
  EXPECT_EQ(cost_on_ranks(probe_heat_step_on_boxes, 64, one_device_each).messages, 6);
  EXPECT_EQ(halo_cells_on_ranks(64, false, 64, one_device_each), 2 * 63 * 64 * 64);
  EXPECT_EQ(halo_cells_on_ranks(64, true, 64, one_device_each), 70 * 70 * 70 - 64 * 64 * 64);
}

TEST(LargeGroups, AreRefusedBeyondTheLimitOnEveryRank) {
  EXPECT_EQ(devices({.devices = max_devices, .ranks = Ranks{}}).size(), 4096);
  run_simulated(3, [](const Ranks& ranks) {
    const auto make = [&] { devices({.devices = 1366, .ranks = ranks}); };
    EXPECT_THAT(make, testing::ThrowsMessage<UsageError>(
                          testing::HasSubstr("at most 4096 devices, and the 3 ranks have 4098")));
  });
}

}  // namespace
}  // namespace pk::test
