#include <gmock/gmock.h>

#include <set>

#include <polykos/filter/models.hpp>
#include <polykos/filter/particle_filter.hpp>

#include "support/devices.hpp"

namespace pk::test {

namespace tools = Kokkos::Tools::Experimental;

/// What Kokkos Tools hears while one of these exists.
struct Listener {
  static inline int allocations = 0;
  static inline int fences = 0;
  static inline std::set<std::string> kernels;

  explicit Listener(bool hears_kernels) {
    allocations = fences = 0;
    kernels.clear();
    tools::set_allocate_data_callback(
        [](Kokkos::Tools::SpaceHandle, const char*, const void*, std::uint64_t) { ++allocations; });
    tools::set_begin_fence_callback([](const char*, std::uint32_t, std::uint64_t*) { ++fences; });
    if (!hears_kernels) return;
    tools::set_begin_parallel_for_callback(
        [](const char* label, std::uint32_t, std::uint64_t*) { kernels.insert(label); });
  }
  ~Listener() { tools::set_callbacks({}); }
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;
};

struct EveryKindOfCall {
  Group group;
  Array<double> u{group, "u", 1000, Halo{1}};
  Array<double> v{group, "v", 1000};
  Scalar<double> total{group};

  void step() {
    exchange_halo(u);
    const auto in = u.read_with_halo();
    const auto out = v.write();
    parallel_for(
        "smooth", v.interior(), KOKKOS_LAMBDA(Index i) { out(i) = in(i - 1) + in(i + 1) + 1; });
    all_gather(v);
    const auto any = v.read_all();
    const auto back = u.write();
    total = parallel_reduce(
        "mirror", u.range(),
        KOKKOS_LAMBDA(Index i, double& sum) { sum += back(i) = any(999 - i) / 4; }, Sum<double>{});
  }

  void run() {
    repeat(group, 100, [this] { step(); });
  }
};

TEST(SteadyState, AllocatesNothingAndNeverWaits) {
  for (const Route route : {Route::peer, Route::staged, Route::zero_copy}) {
    EveryKindOfCall work{devices({.devices = 3, .route = route})};
    work.run();
    const Counters before = work.group.counters();
    const Listener listener(false);
    work.run();
    const Counters after = work.group.counters();
    EXPECT_EQ(Listener::allocations, 0);
    EXPECT_EQ(after.allocations, before.allocations);
    EXPECT_EQ(after.host_waits, before.host_waits);
    if (work.group.is_simulated()) continue;
    // Kokkos's host back ends fence their own copies, which costs nothing there.
    EXPECT_EQ(Listener::fences, 0);
    EXPECT_GT(after.graph_launches, before.graph_launches);
  }
}

TEST(KokkosTools, HearTheLabels) {
  EveryKindOfCall work{devices(2)};
  const Listener listener(true);
  work.run();
  work.group.fence();
  EXPECT_THAT(Listener::kernels, testing::IsSupersetOf({"smooth", "mirror", "mirror (join)"}));
  EXPECT_GT(Listener::allocations, 0);
}

TEST(SteadyState, TheFilterWaitsAndAllocatesNoMoreForMoreSteps) {
  const auto counters_after = [](Index steps) {
    // Between GPUs, a timing could choose another route each time.
    const Group group = devices({.devices = 3, .route = Route::peer});
    filter::ParticleFilter(group, filter::StochasticVolatility{}, std::vector(steps, 0.1),
                           {.particles = 1000})
        .run();
    return group.counters();
  };
  const Counters few = counters_after(400);
  const Counters many = counters_after(800);
  EXPECT_EQ(many.host_waits, few.host_waits);
  EXPECT_EQ(many.allocations, few.allocations);
}

}  // namespace pk::test
