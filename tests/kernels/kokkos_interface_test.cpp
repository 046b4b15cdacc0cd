// What Kokkos documents for functors, reducers and policies. Each item is honoured or refused.
#include <gmock/gmock.h>

#include <atomic>
#include <cmath>
#include <numeric>

#include <polykos/polykos.hpp>

#include "support/devices.hpp"

namespace pk::test {

using testing::ElementsAre;

/// 0, 1, 2 and so on.
inline Array<double> counting(const Group& group, Index count, Halo halo = {}) {
  std::vector<double> values(count);
  std::iota(values.begin(), values.end(), 0);
  Array<double> array(group, "x", count, halo);
  deep_copy(array, values);
  return array;
}

struct Lowest {};

struct OwnExtreme {
  using value_type = double;
  View<const double> x;
  View<const double, 0> scale;

  KOKKOS_FUNCTION void operator()(Index i, double& most) const { join(most, x(i) - 1000); }
  KOKKOS_FUNCTION void operator()(const TeamPolicy::member_type& team, double& most) const {
    (*this)(team.league_rank(), most);
  }
  KOKKOS_FUNCTION static void init(double& most) { most = -1e9; }
  KOKKOS_FUNCTION static void join(double& most, const double& other) {
    most = pk::max(most, other);
  }
  KOKKOS_FUNCTION void final(double& most) const { most *= scale(); }

  KOKKOS_FUNCTION void operator()(Lowest /*tag*/, Index i, double& least) const {
    join(Lowest{}, least, x(i) + 5);
  }
  KOKKOS_FUNCTION void init(Lowest /*tag*/, double& least) const { least = 1e9; }
  KOKKOS_FUNCTION void join(Lowest /*tag*/, double& least, const double& other) const {
    least = pk::min(least, other);
  }
};

TEST(KokkosInterface, AFunctorsOwnInitJoinAndFinalTakePart) {
  for (const int count : {1, 3, 8}) {
    const Group group = devices(count);
    const Array<double> array = counting(group, 96);
    const Scalar<double> scale(group, 2.0);
    const OwnExtreme functor{array.read(), scale.read()};
    EXPECT_EQ(parallel_reduce("sum", array.range(), functor, Sum<double>{}).value(), -1810);
    EXPECT_EQ(parallel_reduce("none", array.range().slice(0, 0), functor).value(), -2e9);
    EXPECT_EQ(parallel_reduce("teams", TeamPolicy(group, 96), functor).value(), -1810);
    EXPECT_EQ(
        parallel_reduce("tag", array.range(), with_only(tagged<Lowest>(functor), array.read()))
            .value(),
        10);
    // As in Kokkos, a reducer overrules them.
    EXPECT_EQ(parallel_reduce("max", array.range(), functor, Max<double>{}).value(), -905);
  }
}

struct OwnArrayExtreme {
  using value_type = double[];
  unsigned value_count;
  View<const double> x;

  KOKKOS_FUNCTION void operator()(Index i, value_type most) const {
    most[i % 2] = pk::max(most[i % 2], x(i) - 100);
  }
  KOKKOS_FUNCTION void init(value_type most) const { most[0] = most[1] = -1e9; }
  KOKKOS_FUNCTION void join(volatile double* most, const volatile double* other) const {
    for (unsigned k = 0; k < value_count; ++k) most[k] = pk::max<double>(most[k], other[k]);
  }
  KOKKOS_FUNCTION void final(value_type most) const { most[1] += 100; }
};

TEST(KokkosInterface, SoDoThoseOfAnArrayReduction) {
  for (const int count : {1, 3, 8}) {
    const Array<double> array = counting(devices(count), 96);
    const Replicated<double> result(array.group(), "result", 2);
    parallel_reduce("most", array.range(), OwnArrayExtreme{2, array.read()}, result);
    EXPECT_THAT(to_vector(result), ElementsAre(-6, 95));
    EXPECT_THAT(
        [&] {
          parallel_reduce("most", array.range(), OwnArrayExtreme{3, array.read()}, result);
        },
        testing::ThrowsMessage<UsageError>(testing::HasSubstr("value_count is 3")));
  }
}

/// Carries the last multiple of 7 forward, with a join that does not commute.
struct LastMultiple {
  using value_type = Index;
  View<Index> last;

  KOKKOS_FUNCTION void operator()(Index i, Index& seen, bool is_final) const {
    if (i % 7 == 0) seen = i;
    if (is_final) last(i) = seen;
  }
  KOKKOS_FUNCTION void init(Index& seen) const { seen = -1; }
  KOKKOS_FUNCTION void join(Index& seen, const Index& later) const {
    seen = later < 0 ? seen : later;
  }
};

TEST(KokkosInterface, AndThoseOfAScan) {
  for (const int count : {1, 3}) {
    const Array<Index> last(devices(count), "last", 300'000);
    EXPECT_EQ(parallel_scan("last", last.range(), LastMultiple{last.write()}).value(), 299'999);
    const std::vector<Index> found = to_vector(last);
    for (Index i = 0; i < last.size(); ++i) ASSERT_EQ(found[i], i / 7 * 7);
  }
}

struct RootOfSum : Sum<double> {
  KOKKOS_FUNCTION void final(double& value) const { value = std::sqrt(value); }
};

/// Its `init` and `join` have nothing to do with reductions.
struct Application {
  View<const double> x;
  KOKKOS_FUNCTION void operator()(Index i, double& sum) const { sum += x(i); }
  void init(double /*time*/) const { ADD_FAILURE(); }
  void join() const { ADD_FAILURE(); }
};

TEST(KokkosInterface, AReducersFinalRunsOnceAndUnrelatedMethodsNever) {
  const Array<double> array = counting(devices(3), 9);
  EXPECT_EQ(parallel_reduce("root", array.range(), Application{array.read()}, RootOfSum{}).value(),
            6);
  EXPECT_EQ(parallel_reduce("sum", array.range(), Application{array.read()}, Sum<double>{}).value(),
            36);
}

struct AsksForScratch {
  View<double> sums;
  std::size_t team_shmem_size(int /*team_size*/) const { return 100 * sizeof(double); }

  KOKKOS_FUNCTION void operator()(const TeamPolicy::member_type& team) const {
    auto* values = static_cast<double*>(team.team_shmem().get_shmem(100 * sizeof(double)));
    Kokkos::parallel_for(Kokkos::TeamThreadRange(team, 100), [&](int k) { values[k] = k; });
    team.team_barrier();
    if (team.team_rank() == 0) sums(team.league_rank()) = values[99] + values[team.league_rank()];
  }
};

TEST(KokkosInterface, TeamShmemSizeGivesScratch) {
  const Array<double> sums(devices(2), "sums", 3);
  parallel_for("scratch", TeamPolicy(sums.group(), 3), AsksForScratch{sums.write()});
  EXPECT_THAT(to_vector(sums), ElementsAre(99, 100, 101));
}

struct WithVirtualDestructor {
  explicit WithVirtualDestructor(const View<Index, 2>& view) : extents(view) {}
  WithVirtualDestructor(const WithVirtualDestructor&) = default;
  KOKKOS_DEFAULTED_FUNCTION virtual ~WithVirtualDestructor() = default;
  KOKKOS_FUNCTION void operator()(Index i, Index j) const {
    extents(i, j) = extents.extent(static_cast<int>(j));
  }
  View<Index, 2> extents;
};

TEST(KokkosInterface, VirtualDestructorsPassAndExtentsBeyondTheRankAreOne) {
  const Array<Index, 2> extents(devices({.devices = 2, .check_captures = true}), "extents", {1, 8});
  parallel_for("extents", extents.range(), WithVirtualDestructor(extents.write()));
  EXPECT_THAT(to_vector(extents), ElementsAre(1, 8, 1, 1, 1, 1, 1, 1));
}

inline std::atomic<int> items_run;

struct CountsItems {
  KOKKOS_FUNCTION void operator()(Index /*i*/) const {
#if !POLYKOS_ON_GPU
    ++items_run;
#endif
  }
};

TEST(KokkosInterface, KokkosFenceWaitsForSimulatedDevices) {
  SKIP_UNLESS_SIMULATED("only they can write the host's memory");
  const Group group = devices(3);
  items_run = 0;
  parallel_for("count", range(group, 100), CountsItems{});
  Kokkos::fence();
  EXPECT_EQ(items_run, 100);
}

using PlainVector = Kokkos::View<const double*, MemorySpace, Kokkos::MemoryUnmanaged>;

KOKKOS_INLINE_FUNCTION double neighbours_of(const PlainVector& x, Index i) {
  return x(i - 1) + x(i + 1);
}

KERNEL_TEST(KokkosInterface, RowsThatAPlainViewMayNotReadArePoisoned) {
  SKIP_UNLESS_SIMULATED("only they poison");
  for (const Index width : {0, 1}) {
    const Array<double> array = counting(devices(3), 96, Halo{width});
    const auto x = array.read();
    const Scalar<double> sum = parallel_reduce(
        "stale", array.interior(),
        KOKKOS_LAMBDA(Index i, double& total) { total += neighbours_of(x, i); }, Sum<double>{});
    EXPECT_TRUE(std::isnan(sum.value())) << "with a halo of " << width;
  }
}

}  // namespace pk::test
