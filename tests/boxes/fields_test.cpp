// Fields that are split into boxes, under Kokkos's policies.
#include <polykos/io/array_io.hpp>
#include <polykos/polykos.hpp>

#include "support/devices.hpp"
#include "support/expect_error.hpp"
#include "support/files.hpp"

namespace pk::test {

using Cells = Kokkos::MDRangePolicy<Kokkos::Rank<2>>;

/// Fluxes on a staggered grid with several components, averaged onto a coarser one.
std::vector<double> coarse_fluxes(const Group& group, Index nx, Index ny, bool is_coarse_first) {
  const UseGroup used(group);
  const Along boxes{0, 1};
  const Halo halo = Halo{2}.with_corners();
  Field<double**> coarse;
  if (is_coarse_first) coarse = Field<double**>("coarse", nx, ny, boxes);
  const Field<double** [2]> u("u", 2 * nx, 2 * ny, boxes, halo);
  const Field<double**> flux("flux", 2 * nx + 1, 2 * ny, boxes, halo);
  if (!is_coarse_first) coarse = Field<double**>("coarse", nx, ny, boxes);
  pk::parallel_for(
      "start", Cells({0, 0}, {2 * nx, 2 * ny}), KOKKOS_LAMBDA(int i, int j) {
        u(i, j, 0) = i * i + j;
        u(i, j, 1) = j * i;
      });
  exchange_halo(u);
  const Field<const double** [2]> state = u;
  pk::parallel_for(
      "flux", Cells({0, 0}, {2 * nx + 1, 2 * ny}), KOKKOS_LAMBDA(int i, int j) {
        flux(i, j) =
            (i < 2 * nx ? state(i, j, 0) : 0) - (i > 0 && j > 0 ? state(i - 1, j - 1, 1) : 0);
      });
  exchange_halo(flux);
  const Field<const double**> fine = flux;
  const Field<const double**> result = coarse;
  pk::parallel_for(
      "restrict", Cells({0, 0}, {nx, ny}),
      KOKKOS_LAMBDA(int i, int j) { coarse(i, j) = fine(2 * i + 1, 2 * j + 1) / 3; });
  std::vector<double> values = to_vector(coarse.array());
  pk::parallel_reduce(
      "sum", Cells({0, 0}, {nx, ny}),
      KOKKOS_LAMBDA(int i, int j, double& sum) { sum += result(i, j); }, values.emplace_back());
  return values;
}

TEST(BoxFields, StaggeredAndCoarseOnesRunTogetherOnAnyGrid) {
  for_all_splits(40, [](const Case& drawn) {
    const Index nx = 20 + drawn.rows;
    const Index ny = 20 + drawn.pick(30, 0);
    const bool is_coarse_first = drawn.pick(2, 1) == 0;
    const std::vector<double> values = coarse_fluxes(drawn.group, nx, ny, is_coarse_first);
    EXPECT_EQ(values, coarse_fluxes(drawn.alone, nx, ny, is_coarse_first));
    for (Index at = 0; at < nx * ny; ++at) {
      const Index i = at / ny * 2 + 1;
      const Index j = at % ny * 2 + 1;
      ASSERT_EQ(values[at], static_cast<double>(i * i + j - (i - 1) * (j - 1)) / 3);
    }
  });
}

struct NumberOwnCells {
  Kokkos::View<int**, Kokkos::LayoutStride, MemorySpace, Kokkos::MemoryUnmanaged> shard;
  Index top;
  Index left;
  POLYKOS_FUNCTION void operator()(int i, int j) const {
    shard(i, j) = static_cast<int>(10 * (top + i) + left + j);
  }
};

KERNEL_TEST(BoxFields, ADeviceIsToldItsBoxAndAHistogramCountsAll) {
  const Group group = devices(6);
  const UseGroup used(group);
  const Field<int**, LayoutLeft> u("u", 9, 10, Along{0, 1}.on_grid(2, 3));
  for_each_device("number", [u](const Device& device) {
    const Rows down = device.own_indices(u, 0);
    const Rows across = device.own_indices(u, 1);
    Kokkos::parallel_for("number",
                         Kokkos::MDRangePolicy<ExecutionSpace, Kokkos::Rank<2>>(
                             device.space(), {0, 0}, {down.size(), across.size()}),
                         NumberOwnCells{device.strided_shard(u), down.begin, across.begin});
  });
  const Replicated<int> counts(group, "counts", 90);
  const auto bins = counts.add();
  const Field<const int**, LayoutLeft> numbers = u;
  scatter_add(
      "count", Cells({0, 0}, {9, 10}),
      KOKKOS_LAMBDA(int i, int j) { bins(numbers(i, j)) += numbers(i, j) == 10 * i + j ? 1 : 7; });
  EXPECT_EQ(to_vector(counts), std::vector(90, 1));
}

TEST(BoxFields, PassThroughMirrorsAndFiles) {
  const UseGroup used(devices(6));
  const TemporaryFolder folder;
  const Field<double**, LayoutLeft> u("u", 9, 10, Along{0, 1}.on_grid(2, 3), Halo{1});
  const auto mirror = create_mirror_view(u);
  std::vector<double> values(90);
  for (int at = 0; at < 90; ++at) values[at] = mirror(at / 10, at % 10) = at + 0.5;
  deep_copy(u, mirror);
  io::write((folder / "u.h5").native(), u);
  EXPECT_EQ(io::Reader((folder / "u.h5").native()).read_all<double>(), values);
  EXPECT_EQ(to_vector(adopt(u.group(), mirror, Halo{}, Along{0, 1}.on_grid(3, 2))), values);

  const Field<double**> v("v", 9, 10, Along{0, 1});
  io::read(v.array(), io::Reader((folder / "u.h5").native()));
  EXPECT_EQ(to_vector(v.array()), values);
  const auto row = create_mirror_view_and_copy(Kokkos::HostSpace{}, subview(v, 7, Kokkos::ALL));
  EXPECT_EQ(row(9), 79.5);
}

void write_to_the_right(const Field<double**>& to, const Field<const double**>& from, int read,
                        int written) {
  pk::parallel_for(
      "shift", Cells({0, 0}, {16, 15}),
      KOKKOS_LAMBDA(int i, int j) { to(i, j + written) = from(i, j + read) + 1; });
  to.group().fence();
}

KERNEL_TEST(BoxFields, MistakesAreNamed) {
  SKIP_UNLESS_SIMULATED("they look at the halos' values");
  const UseGroup used(devices(4));
  const Along boxes = Along{0, 1}.on_grid(2, 2);
  const Field<double**> u("u", 16, 16, boxes, Halo{1});
  const Field<double**> v("v", 16, 16, boxes, Halo{1});
  deep_copy(u, 1.0);
  expect_error<UsageError>([&] { write_to_the_right(v, u, 1, 0); },
                           {"'shift'", "exchange_halo(u)"});
  exchange_halo(u, v);
  write_to_the_right(v, u, 1, 0);
  exchange_halo(v);
  deep_copy(u, 5.0);
  expect_error<UsageError>([&] { write_to_the_right(v, u, 0, 1); }, {"wrote the halo of 'v'"});
  expect_error<UsageError>([&] { Field<double**>("w", 16, 16, boxes, AutoHalo{}); }, {"AutoHalo"});
  expect_error<UsageError>([&] { Field<double**>("w", 16, 16, like(u)); }, {"pk::Along"});
  const auto face = KOKKOS_LAMBDA(int j) { u(0, j) = 0; };
  expect_error<UsageError>(
      [&] { pk::parallel_for("face", everywhere(Kokkos::RangePolicy<>(0, 16)), face); },
      {"'face'", "one index thick"});
}

}  // namespace pk::test
