// Every layout, rank and split dimension against loops on the host, which is in C order.
#include <gmock/gmock.h>

#include <array>
#include <numeric>

#include <polykos/io/array_io.hpp>
#include <polykos/io/checkpoint.hpp>
#include <polykos/polykos.hpp>

#include "support/devices.hpp"
#include "support/files.hpp"

namespace pk::test {

template <int Rank>
struct DrawnShape {
  explicit DrawnShape(const Case& drawn) : split(static_cast<int>(drawn.pick(Rank, 0))) {
    for (int d = 0; d < Rank; ++d) {
      extents[d] = d == split ? drawn.rows : 1 + drawn.pick(Rank > 3 ? 3 : 9, 1 + d);
      size *= extents[d];
      if (d > split) step *= extents[d];
    }
    values = rough_values(size, drawn.seed);
  }

  Index row_of(Index at) const { return at / step % extents[split]; }

  template <class Layout>
  Array<double, Rank, Layout> filled(const Group& group) const {
    Array<double, Rank, Layout> array(group, "u", Shape<Rank>(extents), Halo{1}, Along{split});
    deep_copy(array, values);
    return array;
  }

  int split;
  std::array<Index, Rank> extents{};
  Index size = 1;
  /// From one row to the next, in C order.
  Index step = 1;
  std::vector<double> values;
};

/// The view's value in another row.
template <class AnyView, std::size_t... Dimension, class... Indices>
KOKKOS_FUNCTION decltype(auto) moved(const AnyView& view, int split, Index by,
                                     std::index_sequence<Dimension...> /*all*/, Indices... at) {
  return view((at + (static_cast<int>(Dimension) == split ? by : 0))...);
}

template <class From, class To>
struct Difference {
  From from;
  To to;
  int split;

  template <class... Indices>
  KOKKOS_FUNCTION void operator()(Indices... at) const {
    constexpr auto all = std::index_sequence_for<Indices...>{};
    to(at...) = moved(from, split, 1, all, at...) - moved(from, split, -1, all, at...);
  }
};

template <class From, class To>
struct AddToNextRow {
  From from;
  To to;
  int split;

  template <class... Indices>
  KOKKOS_FUNCTION void operator()(Indices... at) const {
    moved(to, split, 1, std::index_sequence_for<Indices...>{}, at...) += from(at...);
  }
};

template <class From, class Dimensions>
struct SumOfAll;

template <class From, std::size_t... Dimension>
struct SumOfAll<From, std::index_sequence<Dimension...>> {
  From from;
  KOKKOS_FUNCTION void operator()(std::conditional_t<true, Index, char[Dimension + 1]>... at,
                                  double& sum) const {
    sum += from(at...);
  }
};

template <int Rank, class Layout>
void expect_right_kernels(const Case& drawn) {
  const DrawnShape<Rank> shape(drawn);
  const auto from = shape.template filled<Layout>(drawn.group);
  ASSERT_EQ(to_vector(from), shape.values);
  if (drawn.rows < 2) return;
  const auto inner = [&](const auto& array) {
    return array.range().slice(1, drawn.rows - 1, shape.split);
  };
  std::vector<double> differences(shape.size);
  std::vector<double> shifted(shape.size);
  std::vector<double> terms;
  for (Index at = 0; at < shape.size; ++at) {
    if (shape.row_of(at) == 0 || shape.row_of(at) == drawn.rows - 1) continue;
    differences[at] = shape.values[at + shape.step] - shape.values[at - shape.step];
    shifted[at + shape.step] = shape.values[at];
    terms.push_back(shape.values[at]);
  }

  using Read = decltype(from.read());
  const auto to = zeros_like<double>(from, "v");
  exchange_halo(from);
  using Subtract = Difference<Read, decltype(to.write())>;
  parallel_for("halo", inner(from), Subtract{from.read_with_halo(), to.write(), shape.split});
  EXPECT_EQ(to_vector(to), differences);
  deep_copy(to, 0.0);
  all_gather(from);
  parallel_for("all", inner(from), Subtract{from.read_all(), to.write(), shape.split});
  EXPECT_EQ(to_vector(to), differences);
  deep_copy(to, 0.0);
  scatter_add("add", inner(from),
              AddToNextRow<Read, decltype(to.add())>{from.read(), to.add(), shape.split});
  EXPECT_EQ(to_vector(to), shifted);

  const auto sum_of = [&](const Array<double, Rank, Layout>& array) {
    const SumOfAll<Read, std::make_index_sequence<Rank>> functor{array.read()};
    return parallel_reduce("sum", inner(array), functor, Sum<double>{}).value();
  };
  EXPECT_NEAR(sum_of(from), serial_sum(terms), 1e-14 * sum_of_magnitudes(terms));
  EXPECT_EQ(sum_of(from), sum_of(shape.template filled<Layout>(drawn.alone)));
}

TEST(Layouts, KernelsOfRank2) { for_all_splits(1100, expect_right_kernels<2, LayoutLeft>); }
TEST(Layouts, KernelsOfRank3) { for_all_splits(300, expect_right_kernels<3, LayoutRight>); }
TEST(Layouts, KernelsOfRank4) { for_all_splits(100, expect_right_kernels<4, LayoutLeft>); }
TEST(Layouts, KernelsOfRank6) { for_all_splits(40, expect_right_kernels<6, LayoutRight>); }

template <class Layout, class Other>
void expect_right_moves(const Case& drawn) {
  const DrawnShape<3> shape(drawn);
  const auto from = shape.template filled<Layout>(drawn.group);
  const Array<double, 3, Other> other(drawn.group, "other", from.shape(),
                                      Along{static_cast<int>(drawn.pick(3, 9))});
  deep_copy(other, from);
  EXPECT_EQ(to_vector(other), shape.values);

  std::vector<Index> backwards(drawn.rows);
  std::iota(backwards.rbegin(), backwards.rend(), 0);
  const Array<Index> indices(from.split(), "indices");
  deep_copy(indices, backwards);
  std::vector<double> mirrored(shape.size);
  for (Index at = 0; at < shape.size; ++at) {
    mirrored[at] = shape.values[at + (drawn.rows - 1 - 2 * shape.row_of(at)) * shape.step];
  }
  const auto to = zeros_like<double>(from, "to");
  gather(to, from, indices);
  EXPECT_EQ(to_vector(to), mirrored);
  deep_copy(to, 0.0);
  scatter_add(to, from, indices);
  EXPECT_EQ(to_vector(to), mirrored);

  std::vector<double> weights(drawn.group.size());
  std::iota(weights.begin(), weights.end(), 1);
  redistribute(from, weights);
  EXPECT_EQ(to_vector(from), shape.values);
}

TEST(Layouts, MovesFromLeft) { for_all_splits(300, expect_right_moves<LayoutLeft, LayoutRight>); }
TEST(Layouts, MovesFromRight) { for_all_splits(300, expect_right_moves<LayoutRight, LayoutLeft>); }

inline void expect_right_ghosts(const Case& drawn) {
  const std::vector<double> values = rough_values(3 * drawn.rows, drawn.seed);
  const ArrayOf<double* [3], LayoutLeft> points(drawn.group, "points", drawn.rows);
  static_assert(std::is_same_v<decltype(points.read()), ViewOf<const double* [3], LayoutLeft>>);
  deep_copy(points, values);
  std::vector<int> picks(drawn.rows);
  for (Index i = 0; i < drawn.rows; ++i) picks[i] = static_cast<int>((7 * i + 3) % drawn.rows);
  const Array<int> partners(points.split(), "partners");
  deep_copy(partners, picks);
  const Ghosts plan(points.split(), partners);
  exchange_ghosts(points, plan);
  const auto copies = zeros_like<double>(points, "copies");
  const auto x = plan.read(points);
  const auto partner = partners.read();
  const auto y = copies.write();
  parallel_for(
      "copy", partners.range(), KOKKOS_LAMBDA(Index i) {
        for (int c = 0; c < 3; ++c) y(i, c) = x(partner(i), c);
      });
  const std::vector<double> found = to_vector(copies);
  for (Index at = 0; at < 3 * drawn.rows; ++at)
    ASSERT_EQ(found[at], values[Index{3} * picks[at / 3] + at % 3]);
}

TEST(Layouts, GhostsWithAFixedExtent) { for_all_splits(2000, expect_right_ghosts); }

inline void expect_right_files(const Case& drawn) {
  const TemporaryFolder folder;
  const DrawnShape<3> shape(drawn);
  const auto left = shape.filled<LayoutLeft>(drawn.group);
  const Along along{static_cast<int>(drawn.pick(3, 9))};
  const std::string location = (folder.path() / "field.h5").string() + ":/u";
  io::write(location, left);
  EXPECT_EQ(to_vector(io::read<double, 3>(drawn.alone, location)), shape.values);
  EXPECT_EQ(to_vector(io::read<double, 3, LayoutLeft>(drawn.group, location, {}, along)),
            shape.values);

  const auto run_with = [&](const auto& array) {
    io::Checkpoint checkpoint(folder.path() / "state.h5",
                              {.resume = true, .warn = [](const std::string&) {}});
    checkpoint.add("u", array);
    const Index step = checkpoint.restore();
    checkpoint.run(1, [](Index /*first*/, Index count) { return count; });
    return step;
  };
  run_with(left);
  const Array<double, 3> right(drawn.group, "u", left.shape(), along);
  EXPECT_EQ(run_with(right), 1);
  EXPECT_EQ(to_vector(right), shape.values);
}

TEST(Layouts, FilesAndCheckpointsAreInCOrder) { for_all_splits(100, expect_right_files); }

struct NumberBothPlanes {
  View<double, 3> out;
  KOKKOS_FUNCTION void operator()(Index i, Index j) const {
    for (Index q = 0; q < 2; ++q) out(q, i, j) = static_cast<double>((q * 50 + i) * 7 + j);
  }
};

TEST(Layouts, ARangeThatOmitsTheFirstIndexNamesItsRows) {
  const Group group = devices(3);
  const Array<double, 3> f(group, "f", {2, 50, 7}, Along{1});
  const NumberBothPlanes body{f.write()};
  EXPECT_THAT([&] { parallel_for("fill", range(group, 50, 7), body); },
              testing::ThrowsMessage<UsageError>(testing::HasSubstr(".along(d)")));
  parallel_for("fill", range(group, 50, 7).along(0), body);
  std::vector<double> expected(f.size());
  std::iota(expected.begin(), expected.end(), 0);
  EXPECT_EQ(to_vector(f), expected);
}

TEST(Balance, FineSplitsAreWithinARow) {
  const Group group = devices(64);
  const Array<char> fine(Split::by_rows(group, 8194), "fine");
  const Array<char> square(Split(group, Index{4005} * 4005, 4005), "square");
  for (int device = 0; device < 64; ++device) {
    const Rows rows = fine.rows_on({device});
    EXPECT_THAT(rows.end - rows.begin, testing::AnyOf(128, 129));
    const Rows items = square.rows_on({device});
    EXPECT_THAT(items.end - items.begin, testing::AnyOf(62 * 4005, 63 * 4005));
  }
}

TEST(Balance, CoarseCutsDrawAWarning) {
  std::vector<std::string> warnings;
  const Group group =
      devices({.devices = 64, .warn = [&](const std::string& text) { warnings.push_back(text); }});
  const Array<char, 2> field(group, "field", {8194, 8194});
  EXPECT_THAT(warnings, testing::ElementsAre(testing::HasSubstr("by_rows")));
}

}  // namespace pk::test
