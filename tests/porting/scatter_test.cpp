#include <gmock/gmock.h>

#include <polykos/polykos.hpp>

#include "support/devices.hpp"
#include "support/expect_error.hpp"

namespace pk::test {

/// Adds row i of the terms to row `where(i)`.
template <class T>
struct AddRows {
  ScatterView<T, 2> to;
  View<const T, 2> terms;
  View<const Index> where;

  KOKKOS_FUNCTION void operator()(Index i, Index j) const { to(where(i), j) += terms(i, j); }
  KOKKOS_FUNCTION void operator()(const TeamPolicy::member_type& team) const {
    Kokkos::parallel_for(Kokkos::TeamThreadRange(team, terms.extent_int(1)),
                         [&](int j) { (*this)(team.league_rank(), j); });
  }
};

enum class Way { anywhere, ghosts, teams, listed };

template <class T>
struct Problem {
  Index rows;
  std::vector<T> terms;
  std::vector<Index> where;

  std::vector<T> solve(const Group& group, Way way) const {
    const Array<T, 2> to(group, "to", {rows, 2});
    const Array<T, 2> from(group, "from", {std::ssize(where), 2});
    const Array<Index> indices(group, "indices", std::ssize(where));
    deep_copy(to, std::vector<T>(to.size(), 1));
    deep_copy(from, terms);
    deep_copy(indices, where);
    const Ghosts ghosts(to.split(), indices);
    const AddRows<T> kernel{way == Way::anywhere ? to.add_anywhere() : ghosts.add(to), from.read(),
                            indices.read()};
    if (way == Way::listed) {
      scatter_add(to, from, indices);
    } else if (way == Way::teams) {
      scatter_add("add", TeamPolicy(group, from.extent(), 2), kernel);
    } else {
      scatter_add("add", from.range(), kernel);
    }
    return to_vector(to);
  }

  template <class Wide>
  std::vector<T> serial() const {
    std::vector<Wide> sums(2 * rows, 1);
    for (Index k = 0; k < std::ssize(terms); ++k) sums[2 * where[k / 2] + k % 2] += terms[k];
    return {sums.begin(), sums.end()};
  }
};

template <class T>
Problem<T> problem_of(const Case& drawn, std::vector<T> terms) {
  Problem<T> problem{1 + drawn.pick(drawn.pick(2, 0) == 0 ? 5 : 2000, 1), std::move(terms), {}};
  for (Index i = 0; i < drawn.rows; ++i) problem.where.push_back((i * i + 3) * 7919 % problem.rows);
  return problem;
}

TEST(Scatter, GivesTheSameBitsOnAnySplitAndInEveryWay) {
  for_all_splits(3000, [](const Case& drawn) {
    const auto problem = problem_of(drawn, rough_values(2 * drawn.rows, drawn.seed));
    const std::vector<double> sums = problem.solve(drawn.alone, Way::anywhere);
    const double tolerance = 2e-16 * (1 + sum_of_magnitudes(problem.terms));
    EXPECT_THAT(sums, testing::Pointwise(testing::DoubleNear(2 * tolerance),
                                         problem.serial<long double>()));
    for (const Way way : {Way::anywhere, Way::ghosts, Way::teams, Way::listed}) {
      EXPECT_EQ(problem.solve(drawn.group, way), sums) << static_cast<int>(way);
    }
  });
}

TEST(Scatter, AddsIntegersAndFloats) {
  for_all_splits(500, [](const Case& drawn) {
    std::vector<int> terms;
    terms.reserve(2 * drawn.rows);
    for (Index k = 0; k < 2 * drawn.rows; ++k) terms.push_back(static_cast<int>(k % 19) - 11);
    const auto way = static_cast<Way>(drawn.pick(4, 2));
    const auto integers = problem_of(drawn, terms);
    EXPECT_EQ(integers.solve(drawn.group, way), integers.serial<int>());
    const auto floats = problem_of(drawn, std::vector<float>(terms.size(), 0.1F));
    EXPECT_EQ(floats.solve(drawn.group, way), floats.serial<double>());
  });
}

struct Deposit {
  ScatterView<double> grid;
  ScatterView<Index> counts;
  View<const double> charge;
  Index reach;

  KOKKOS_FUNCTION void operator()(Index i) const {
    Kokkos::atomic_add(&grid(i - reach), charge(i));
    auto access = grid.access();
    access(i + reach) -= charge(i) / 4;
    counts(i % 3)++;
  }
};

TEST(Scatter, ReachesHalosAndTablesAndIsReplayed) {
  for_all_splits(1000, [](const Case& drawn) {
    const Index n = drawn.rows;
    const Index reach = 1 + drawn.pick(3, 0);
    const bool wraps = drawn.pick(2, 1) == 0;
    const Array<double> grid(drawn.group, "grid", n, {reach, wraps ? Ends::periodic : Ends::fixed});
    const Array<double> charges(drawn.group, "charges", n);
    const Replicated<Index> counts(drawn.group, "counts", 3);
    std::vector<double> values;
    values.reserve(n);
    for (Index i = 0; i < n; ++i) values.push_back(static_cast<double>(i % 13));
    deep_copy(charges, values);
    const Range<1> range = wraps ? grid.range() : grid.interior();
    repeat(drawn.group, 6, [&] {
      scatter_add("deposit", range, Deposit{grid.add(), counts.add(), charges.read(), reach});
    });
    std::vector<double> expected(n);
    std::vector<Index> expected_counts(3);
    for (Index i = range.begin(); i < range.end(); ++i) {
      expected[wrap(i - reach, n)] += 6 * values[i];
      expected[wrap(i + reach, n)] -= 6 * values[i] / 4;
      expected_counts[i % 3] += 6;
    }
    EXPECT_EQ(to_vector(grid), expected);
    EXPECT_EQ(to_vector(counts), expected_counts);
  });
}

TEST(Scatter, ManyThreadsMeetOnOneElementOfALargeArray) {
  const Index count = backend_name() == "cuda" ? 1 << 21 : 1 << 12;
  Problem<double> problem{10'000, {}, std::vector<Index>(count, 77)};
  for (Index k = 0; k < 2 * count; ++k) {
    problem.terms.push_back(std::ldexp(k % 3 == 0 ? -0.1 : 0.3, static_cast<int>(k % 1800) - 900));
  }
  detail::AtomicWord sum[detail::UnorderedSum::words] = {};
  for (Index i = 0; i < count; ++i) detail::UnorderedSum::add(sum, problem.terms[2 * i]);
  EXPECT_EQ(problem.solve(devices(2), Way::anywhere)[2 * 77], detail::UnorderedSum::total(sum, 1));
}

TEST(Scatter, MistakesAreNamed) {
  const Group group = warned_devices(2);
  const Array<double> grid(group, "grid", 100, Halo{1});
  const Array<double> charges(group, "charges", 100);
  const Replicated<Index> counts(group, "counts", 3);
  const auto refused = [&](const Deposit& kernel, std::initializer_list<std::string> phrases) {
    expect_error<UsageError>(
        [&] {
          scatter_add("deposit", grid.range().slice(10, 90), kernel);
          group.fence();
        },
        phrases);
  };
  refused({grid.add(), counts.add(), charges.read(), 2}, {"'deposit'", "'grid'", "add_anywhere()"});
  refused({grid.add_anywhere(), counts.add(), charges.read(), 11}, {"'grid'", "[0, 100)"});
  refused({grid.add(), counts.add(), grid.read(), 1}, {"'grid'", "two kernels"});
  expect_error<UsageError>(
      [&] {
        parallel_for("plain", grid.range(), Deposit{grid.add(), {}, charges.read(), 1});
      },
      {"'plain'", "pk::scatter_add"});

  const Array<Index> indices(group, "indices", 100);
  upload_rows(indices, 61, std::vector<Index>{100});
  expect_error<UsageError>(
      [&] {
        scatter_add(grid, charges, indices);
        group.fence();
      },
      {"'indices'", "index 100 at position 61", "'grid' has 100 rows"});
}

}  // namespace pk::test
