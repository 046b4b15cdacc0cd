// A field as a handle on the host.
#include <numeric>
#include <utility>
#include <vector>

#include <polykos/polykos.hpp>

#include "support/devices.hpp"

namespace pk::test {

TEST(FieldHandle, SharesSwapsAndConvertsAsAViewDoes) {
  const UseGroup used(devices(3));
  Field<int* [2]> a(Kokkos::view_alloc(Kokkos::WithoutInitializing, "a"), 40);
  Field<int* [2]> b(Kokkos::ViewAllocateWithoutInitializing("b"), 7, 2);
  const Field<const int**> reader = a;
  deep_copy(a, 5);
  std::swap(a, b);
  EXPECT_EQ(a.label(), "b");
  EXPECT_EQ(a.extent(0), 7U);
  b = {};
  EXPECT_FALSE(b.is_allocated());
  EXPECT_EQ(b.size(), 0U);
  EXPECT_EQ(reader.label(), "a");
  EXPECT_EQ(reader.rank(), 2);
  EXPECT_EQ(to_vector(reader.array()), std::vector(80, 5));
}

template <class Layout>
void expect_round_trips() {
  const Field<int** [2], Layout> split("split", 19, 3);
  const Field<int** [2], Layout> table("table", 19, 3, Table{});
  const Field<int** [2], Layout> last("last", 19, 3, Along{1});
  const auto host = Kokkos::create_mirror_view(split);
  std::iota(host.data(), host.data() + host.size(), 1);
  Kokkos::deep_copy(split, host);
  Kokkos::deep_copy(table, split);
  Kokkos::deep_copy(ExecutionSpace(), last, table);
  const auto back = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace{}, last);
  EXPECT_TRUE(std::equal(host.data(), host.data() + host.size(), back.data()));
  const auto column =
      create_mirror_view_and_copy(Kokkos::HostSpace{}, subview(table, Kokkos::ALL, 2, 1));
  for (int i = 0; i < 19; ++i) EXPECT_EQ(column(i), host(i, 2, 1));
}

TEST(FieldHandle, CopiesThroughMirrorsInBothLayouts) {
  const UseGroup used(devices(3));
  expect_round_trips<LayoutLeft>();
  expect_round_trips<LayoutRight>();
  EXPECT_THROW(deep_copy(Field<int*>("a", 3, Table{}), Field<int*>("b", 4)), UsageError);
}

TEST(FieldHandle, KokkosCopiesTakeArraysAndTablesToo) {
  const Group group = devices(2);
  const Array<double> array(group, "array", 3);
  const Replicated<double> table(group, "table", 3);
  const auto host = Kokkos::create_mirror_view(array);
  host(1) = 4;
  Kokkos::deep_copy(array, host);
  Kokkos::deep_copy(table, host);
  EXPECT_EQ(to_vector(array), (std::vector{0.0, 4.0, 0.0}));
  EXPECT_EQ(Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace{}, table)(1), 4);
}

TEST(FieldHandle, ResizesWithItsOptions) {
  const UseGroup used(devices(2));
  Field<int*> a("a", 3, Halo{2});
  deep_copy(a, 7);
  Kokkos::resize(a, 5);
  EXPECT_EQ(to_vector(a.array()), (std::vector{7, 7, 7, 0, 0}));
  const Field<int*> before = a;
  EXPECT_TRUE(before == a);
  Kokkos::realloc(Kokkos::WithoutInitializing, a, 2);
  EXPECT_TRUE(before != a);
  EXPECT_EQ(to_vector(a.array()), (std::vector{0, 0}));
  EXPECT_EQ(a.array().halo().width, 2);
}

TEST(FieldHandle, RelatedSizesAreCutAlikeUnderAnyBalance) {
  for_all_splits(200'000, [](const Case& drawn) {
    const UseGroup used(drawn.group);
    const Index n = drawn.rows + 100;
    const Field<char*> cells("cells", 2 * n);
    const Field<char*> faces("faces", 2 * n + 1);
    const Field<char*> coarse("coarse", n + 1);
    const Field<char*> other("other", 3 * n, like(cells));
    rebalance(drawn.group, drawn.group.balance());
    for (const DeviceId device : drawn.group.local_devices()) {
      const Index cut = cells.array().rows_on(device).begin;
      if (cut == 2 * n) continue;
      EXPECT_EQ(faces.array().rows_on(device).begin, cut);
      EXPECT_EQ(other.array().rows_on(device).begin, cut);
      EXPECT_EQ(coarse.array().rows_on(device).begin, cut / 2);
    }
  });
}

KERNEL_TEST(DualField, CopiesOnlyWhatWasModified) {
  const UseGroup used(devices(3));
  const DualField<int*> dual("dual", 20);
  dual.view_host()(13) = 4;
  dual.modify_host();
  EXPECT_THROW(dual.modify_device(), UsageError);
  dual.sync_device();
  pk::parallel_for(
      "double", 20, KOKKOS_LAMBDA(int i) { dual.view_device()(i) *= 2; });
  dual.sync_host();
  EXPECT_EQ(dual.h_view(13), 4);
  dual.modify_device();
  EXPECT_TRUE(dual.need_sync_host());
  dual.sync_host();
  EXPECT_EQ(dual.h_view(13), 8);
  DualField<int*> longer = dual;
  longer.resize(30);
  EXPECT_EQ(longer.h_view.size(), 30U);
  EXPECT_EQ(longer.h_view(13), 8);
}

}  // namespace pk::test
