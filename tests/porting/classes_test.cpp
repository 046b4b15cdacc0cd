#include <gmock/gmock.h>

#include <numeric>

#include <polykos/polykos.hpp>

#include "support/devices.hpp"
#include "support/expect_error.hpp"

namespace pk::test {

using testing::ElementsAre;

/// Owns its arrays, which have different lengths, and other things that only the host can use.
struct Model {
  struct Shift {};
  struct Total {};
  struct Cells {};

  explicit Model(const Group& devices) : group(devices) {
    deep_copy(as, std::vector<double>{1, 2, 3, 4});
  }

  KOKKOS_FUNCTION void operator()(Shift /*tag*/, Index i) const { b(i) = a(i + 1) + table(0); }
  KOKKOS_FUNCTION void operator()(Total /*tag*/, Index i, double& sum) const { sum += b(i); }
  KOKKOS_FUNCTION void operator()(Cells /*tag*/, Index i) const { cell(i) = 7; }

  Group group;
  std::string title = "a title that is too long to lie within the string";
  Array<double> as{group, "a", 4, Halo{1, Ends::periodic}};
  Array<double> bs{group, "b", 4};
  Array<int> cells{group, "cells", 9};
  Replicated<double> tables{group, "table", std::vector{10.0}};
  View<double> a = as.read_write();
  View<double> b = bs.read_write();
  View<int> cell = cells.read_write();
  View<const double> table = tables.read();
};

TEST(Classes, ListTheMembersThatEachKernelUses) {
  const Model model(devices({.devices = 3, .check_captures = true}));
  exchange_halo(model.as);
  repeat(model.group, 10, [&] {
    parallel_for("shift", model.as.range(),
                 with_only(tagged<Model::Shift>(model), model.as.read_with_halo(), model.b));
    parallel_for("cells", model.cells.range(), with_only(tagged<Model::Cells>(model), model.cell));
  });
  EXPECT_THAT(to_vector(model.bs), ElementsAre(12, 13, 14, 11));
  EXPECT_THAT(to_vector(model.cells), testing::Each(7));
  const auto total = with_only(tagged<Model::Total>(model), model.bs.read());
  EXPECT_EQ(parallel_reduce("total", model.bs.range(), total, Sum<double>{}).value(), 50);
}

TEST(Classes, AMemberCountsAsUsedUnlessItIsLeftOut) {
  const Model model(devices(2));
  expect_error<UsageError>(
      [&] { parallel_for("cells", model.cells.range(), tagged<Model::Cells>(model)); },
      {"'cells' with 9", "pk::with_only"});
}

TEST(Classes, AWrongListIsNamed) {
  SKIP_UNLESS_SIMULATED("GPUs do not watch the views that are left out or listed as read");
  const Model model(devices(2));
  const auto refused = [&](const auto& view, std::initializer_list<std::string> phrases) {
    expect_error<UsageError>(
        [&] {
          parallel_for("fill", range(model.group, 4), with_only(tagged<Model::Cells>(model), view));
          model.group.fence();
        },
        phrases);
  };
  refused(model.a, {"'fill'", "'cells'", "does not list"});
  refused(model.cells.read(), {"'fill' wrote 'cells'", "lists as read"});
}

using Line = Kokkos::View<const double*, MemorySpace>;
using Plane = Kokkos::View<const double**, Kokkos::LayoutRight, MemorySpace>;
using Column = Kokkos::View<double*, Kokkos::LayoutStride, MemorySpace>;

KOKKOS_INLINE_FUNCTION double last_of(const Line& line) { return line(line.extent(0) - 1); }
KOKKOS_INLINE_FUNCTION double at(const Plane& plane, Index i, Index j) { return plane(i, j); }
KOKKOS_INLINE_FUNCTION void store(const Column& column, Index i, double value) {
  column(i) = value;
}

template <class... Properties>
KOKKOS_INLINE_FUNCTION double first_of(const Kokkos::View<const double*, Properties...>& line) {
  return line(0);
}

KERNEL_TEST(Views, HaveSubviewsAndPassAsKokkosViews) {
  const Group group = devices(3);
  const Array<double, 3> cube(group, "cube", {5, 2, 4});
  const Array<double, 2> results(group, "results", {5, 5});
  std::vector<double> values(40);
  std::iota(values.begin(), values.end(), 0);
  deep_copy(cube, values);
  const auto in = cube.read();
  const auto out = results.write();
  const auto front = Kokkos::subview(in, Kokkos::ALL, 1, std::pair(1, 3));
  const auto last_column = Kokkos::subview(out, Kokkos::ALL, 4);
  parallel_for(
      "parts", range(group, 5), KOKKOS_LAMBDA(Index i) {
        const auto plane = Kokkos::subview(in, i, Kokkos::ALL(), Kokkos::ALL());
        out(i, 0) = front(i, 1) + static_cast<double>(front.extent(1));
        out(i, 1) = last_of(Kokkos::subview(in, i, 0, Kokkos::make_pair(0, 2)));
        out(i, 2) = at(plane, 1, 3);
        out(i, 3) = first_of(Kokkos::subview(plane, 1, Kokkos::ALL));
        store(last_column, i, as_kokkos(in)(i, 0, 2));
      });
  std::vector<double> expected;
  for (const double base : {0, 8, 16, 24, 32}) {
    expected.insert(expected.end(), {base + 8, base + 1, base + 7, base + 4, base + 2});
  }
  EXPECT_EQ(to_vector(results), expected);
  expect_error<UsageError>([&] { as_kokkos(in); }, {"outside a kernel"});
}

TEST(Filling, GivesEveryElementTheValueOnAnySplit) {
  for_all_splits(300, [](const Case& drawn) {
    const Array<float, 3> cube(drawn.group, "cube", {drawn.rows, 2, 3}, Halo{1});
    const Array<Rows> pairs(drawn.group, "pairs", drawn.rows);
    const Replicated<Index> table(drawn.group, "table", 5);
    repeat(drawn.group, 4, [&] {
      deep_copy(cube, 2);
      deep_copy(pairs, Rows{3, 7});
      deep_copy(table, -1);
    });
    EXPECT_EQ(to_vector(cube), std::vector<float>(drawn.rows * 6, 2));
    for (const Rows pair : to_vector(pairs)) EXPECT_EQ(pair.size(), 4);
    EXPECT_EQ(to_vector(table), std::vector<Index>(5, -1));
  });
}

TEST(Filling, LeavesHostMemoryToBeCopied) {
  const Array<bool> flags(devices(2), "flags", 2);
  bool values[] = {false, true};
  deep_copy(flags, values);
  values[1] = false;
  deep_copy(values, flags);
  EXPECT_THAT(values, ElementsAre(false, true));
}

// These two also run under mpirun.
TEST(AllRanks, HearOfAWrongIndexInAPlanAndCanGoOn) {
  const Group group = devices(2);
  const Array<Index> indices(group, "indices", 64);
  upload_rows(indices, 63, std::vector<Index>{64});
  expect_error<UsageError>([&] { Ghosts(indices.split(), indices); }, {"64 at position 63"});
  EXPECT_EQ(to_vector(indices).back(), 64);
}

TEST(AllRanks, StillMeetAfterOneHasAskedForTheWorld) {
  const Group group = devices(2);
  if (group.ranks().rank() == 0) {
    EXPECT_EQ(Ranks::world().size(), group.ranks().size());
  }
  EXPECT_EQ(Ranks::world().duplicate().each(7), std::vector(group.ranks().size(), 7));
}

TEST(Scalars, TakeANameAsArraysDo) {
  const Group group = devices(2);
  EXPECT_FALSE(Scalar<bool>(group, "done").value());
  EXPECT_EQ(Scalar<double>(group, "step", 0.25).value(), 0.25);
  EXPECT_EQ(Scalar<double>(group, 0).value(), 0);
}

struct AsksItsGroup {
  Group group;
  KOKKOS_FUNCTION void operator()() const {
#if !POLYKOS_ON_GPU
    group.size();
#endif
  }
};

TEST(Groups, SayThatAKernelCannotUseThem) {
  SKIP_UNLESS_SIMULATED("a GPU cannot call host code");
  const Group group = devices(2);
  expect_error<UsageError>(
      [&] {
        single("ask", group, AsksItsGroup{group});
        group.fence();
      },
      {"group", "inside a kernel"});
}

TEST(Adopting, KeepsEveryElementOfALayoutLeftViewInItsPlace) {
  const Group group = devices(2);
  const Kokkos::View<int* [2], Kokkos::LayoutLeft, MemorySpace> left("left", 3);
  const auto host = Kokkos::create_mirror(left);
  for (int k = 0; k < 6; ++k) host(k / 2, k % 2) = k;
  Kokkos::deep_copy(left, host);

  const Array<int, 2> adopted = adopt(group, left, Halo{1});
  EXPECT_EQ(adopted.name(), "left");
  EXPECT_THAT(to_vector(adopted), ElementsAre(0, 1, 2, 3, 4, 5));
  EXPECT_THAT(to_vector(adopt(group, Kokkos::subview(left, 1, Kokkos::ALL))), ElementsAre(2, 3));

  upload_rows(adopted, 1, std::vector{20, 30});
  deep_copy(left, adopted);
  Kokkos::deep_copy(host, left);
  EXPECT_THAT(std::vector(host.data(), host.data() + 6), ElementsAre(0, 20, 4, 1, 30, 5));
  expect_error<UsageError>(
      [&] {
        deep_copy(Array<int, 2>(group, "wide", {3, 3}), left);
      },
      {"'wide' is 3 x 3", "'left' is 3 x 2"});
}

}  // namespace pk::test
