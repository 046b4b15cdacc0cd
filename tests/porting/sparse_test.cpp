#include <gmock/gmock.h>

#include <polykos/polykos.hpp>

#include "support/devices.hpp"
#include "support/expect_error.hpp"

namespace pk::test {

struct Multiply {
  View<const Index> row_map;
  View<const int> column;
  GhostView<double> x;
  View<double> y;

  KOKKOS_FUNCTION void operator()(Index i) const {
    double sum = 0;
    for (Index k = row_map(i); k < row_map(i + 1); ++k) sum += x(column(k));
    y(i) = sum;
  }
};

/// A matrix of ones, with empty rows and a few long ones.
struct Pattern {
  Pattern(Index rows, Index columns) {
    for (Index i = 0; i < rows; ++i) {
      for (Index k = 0; k < (i % 97 == 5 ? 60 : i % 4); ++k) {
        indices.push_back(static_cast<int>((i * 31 + k * k * 17) % columns));
      }
      offsets.push_back(static_cast<int>(indices.size()));
    }
  }

  std::vector<double> times(const std::vector<double>& x) const {
    std::vector<double> y(offsets.size() - 1);
    for (std::size_t i = 0; i < y.size(); ++i) {
      for (int k = offsets[i]; k < offsets[i + 1]; ++k) y[i] += x[indices[k]];
    }
    return y;
  }

  std::vector<int> offsets{0};
  std::vector<int> indices;
};

struct Matrix {
  Matrix(const Group& group, const Pattern& pattern)
      : row_map(group, "row map", pattern.offsets), columns(row_map.entries(), "columns") {
    deep_copy(columns, pattern.indices);
  }

  void multiply(const Array<double>& y, const Array<double>& x, const Ghosts& ghosts) const {
    parallel_for("multiply", row_map.range(),
                 Multiply{row_map.read(), columns.read(), ghosts.read(x), y.write()});
  }

  RowMap row_map;
  Array<int> columns;
};

TEST(Sparse, ARectangularProductIsRightBeforeAndAfterRebalancing) {
  for_all_splits(3000, [](const Case& drawn) {
    const Index columns = 1 + drawn.pick(4000, 0);
    const Pattern pattern(drawn.rows, columns);
    const std::vector<double> values = rough_values(columns, drawn.seed);
    const Matrix a(drawn.group, pattern);
    const Array<double> x(drawn.group, "x", columns);
    const Ghosts ghosts(x.split(), a.columns);
    const Array<double> y(a.row_map.rows(), "y");
    deep_copy(x, values);
    exchange_ghosts(x, ghosts);
    a.multiply(y, x, ghosts);
    EXPECT_EQ(to_vector(y), pattern.times(values));

    std::vector<double> weights(drawn.group.size(), 1);
    weights[drawn.pick(drawn.group.size(), 1)] = 5;
    deep_copy(y, std::vector<double>(drawn.rows));
    rebalance(drawn.group, weights);
    a.multiply(y, x, ghosts);
    EXPECT_EQ(to_vector(y), pattern.times(values));
  });
}

TEST(Sparse, SplitsAtRowPointersByEntries) {
  std::vector<Index> offsets{0};
  for (Index i = 0; i < 100'000; ++i) offsets.push_back(offsets.back() + (i < 10'000 ? 50 : 1));
  const RowMap row_map(devices(4), "row map", offsets);
  const Array<char> entries(row_map.entries(), "entries");
  const Array<char> rows(row_map.rows(), "rows");
  for (const int device : {0, 1, 2, 3}) {
    EXPECT_EQ(entries.rows_on({device}).begin, offsets[rows.rows_on({device}).begin]);
    EXPECT_LT(std::abs(entries.rows_on({device}).size() - offsets.back() / 4), offsets.back() / 40);
  }
}

TEST(Sparse, ASecondMatrixAndAReadVectorCanTakeTheFirstOnesSplit) {
  const Group group = devices(3);
  const Matrix first(group, Pattern(500, 500));
  std::vector<int> offsets(501, 1);
  offsets[0] = 0;
  const RowMap second(first.row_map.rows(), "second", offsets);
  const Array<int> columns(second.entries(), "columns");
  const Array<double> x(group, "x", 500);
  const Array<double> y(group, "y", 500);
  deep_copy(x, std::vector<double>(500, 2));
  const Ghosts ghosts(x.split(), columns);
  exchange_ghosts(x, ghosts);
  const Multiply kernel{second.read(), columns.read(), ghosts.read(x), y.write()};
  expect_error<UsageError>([&] { parallel_for("k", y.range(), kernel); }, {"'y'", "pk::Split"});
  redistribute(y, first.row_map.rows());
  parallel_for("k", y.range(), kernel);
  EXPECT_EQ(serial_sum(to_vector(y)), 2);
}

TEST(Ghosts, MoveOnlyTheirElementsAndAreReplayedWithoutAllocating) {
  SKIP_UNLESS_PEERS("it counts the bytes between devices");
  constexpr Index n = 40'000;
  const Group group = devices({.devices = 4, .route = Route::peer});
  Pattern band(0, 1);
  for (int i = 0; i < n; ++i) {
    band.indices.insert(band.indices.end(), {std::max(i - 3, 0), i, std::max(i - 3, 0)});
    band.offsets.push_back(3 * (i + 1));
  }
  const Matrix a(group, band);
  const Array<double> x(a.row_map.rows(), "x");
  const Array<double> y(a.row_map.rows(), "y");
  std::vector<double> expected = rough_values(n, 3);
  deep_copy(x, expected);
  const Ghosts ghosts(x.split(), a.columns);
  EXPECT_EQ(ghosts.count_on({0}), 0);
  EXPECT_EQ(ghosts.count_on({2}), 3);
  const auto step = [&] {
    exchange_ghosts(x, ghosts);
    a.multiply(y, x, ghosts);
    exchange_ghosts(y, ghosts);
    a.multiply(x, y, ghosts);
  };
  for (const int device : {0, 1, 2}) group.route({device}, {device + 1});
  // The first graph over several GPUs is proven too.
  const Array<double> other(group, "other", 8, Halo{1});
  repeat(group, 8, [&] { exchange_halo(other); });
  const Index bytes_of_proof = group.counters().device_bytes;
  repeat(group, 2, step);
  const Counters warm = group.counters();
  repeat(group, 8, step);
  EXPECT_EQ(group.counters().allocations, warm.allocations);
  EXPECT_EQ(group.counters().bytes_between_devices - warm.bytes_between_devices, 16 * 9 * 8);
  EXPECT_LT(warm.device_bytes - bytes_of_proof, 4096);
  for (int product = 0; product < 20; ++product) expected = band.times(expected);
  EXPECT_EQ(to_vector(x), expected);
}

struct CopyRow {
  GhostView<double, 2> from;
  View<const Index> where;
  View<double, 2> to;
  KOKKOS_FUNCTION void operator()(Index i, Index j) const { to(i, j) = from(where(i), j); }
};

TEST(Ghosts, CarryWholeRowsAndNameTheirMistakes) {
  const Group group = devices(2);
  const Array<double, 2> from(group, "from", {4, 2});
  const Array<double, 2> to(group, "to", {2, 2});
  const Array<Index> where(group, "where", 2);
  deep_copy(from, std::vector<double>{0, 1, 2, 3, 4, 5, 6, 7});
  deep_copy(where, std::vector<Index>{3, 0});
  const Ghosts ghosts(from.split(), where);
  const auto copy = [&] {
    parallel_for("copy", to.range(), CopyRow{ghosts.read(from), where.read(), to.write()});
    return to_vector(to);
  };
  expect_error<UsageError>(copy, {"'copy'", "pk::exchange_ghosts(from"});
  exchange_ghosts(from, ghosts);
  EXPECT_THAT(copy(), testing::ElementsAre(6, 7, 0, 1));
  deep_copy(where, std::vector<Index>{2, 0});
  expect_error<UsageError>(copy, {"row 2 of 'from'", "not among the plan's indices"});
  upload_rows(from, 0, std::vector<double>{8, 9});
  expect_error<UsageError>(copy, {"stale ghosts"});
  expect_error<UsageError>([&] { exchange_ghosts(to, ghosts); }, {"'to'", "another split"});
  for (const Index wrong : {-1, 4}) {
    deep_copy(where, std::vector<Index>{0, wrong});
    expect_error<UsageError>([&] { Ghosts(from.split(), where); },
                             {"'where'", "index " + std::to_string(wrong) + " at position 1"});
  }
}

struct Count {
  View<int> column;
  KOKKOS_FUNCTION void operator()(Index k) const { column(k) = 1; }
  KOKKOS_FUNCTION void operator()(Index k, int& sum) const { sum += column(k); }
};

TEST(Sparse, MistakesAreNamed) {
  const Group group = devices(2);
  expect_error<UsageError>([&] { RowMap(group, "m", std::vector{1, 2}); }, {"'m'", "start at 0"});
  expect_error<UsageError>(
      [&] {
        RowMap(group, "m", std::vector{0, 5, 3});
      },
      {"from 5 to 3 at position 2"});
  expect_error<UsageError>([&] { Split(group, 10, 0); }, {"multiples of 0"});
  expect_error<UsageError>(
      [&] {
        Array<int, 2>(Split(group, 10), "a", {9, 2});
      },
      {"'a' has 9 rows"});

  const Matrix a(group, Pattern(300, 300));
  parallel_for("fill", a.columns.range(), Count{a.columns.write()});
  EXPECT_THAT(to_vector(a.columns), testing::Each(1));
  expect_error<UsageError>(
      [&] { parallel_reduce("count", a.columns.range(), Count{a.columns.write()}, Sum<int>{}); },
      {"'columns'", "over the rows"});
}

}  // namespace pk::test
