// Sorting, and molecular dynamics that sorts its atoms into cells every 20 steps.
#include "baselines/particles/particles.hpp"

#include <chrono>
#include <functional>
#include <memory>
#include <string>
#include <utility>

#include "cases/common/devices.hpp"
#include "examples/particles/lennard_jones.hpp"
#include "harness/expect.hpp"

namespace pk::bench {

struct OurPairs {
  static constexpr Index count = Index{1} << 26;

  explicit OurPairs(const Group& group)
      : keys(group, "keys", count), values(group, "values", count) {}

  void unsort() const {
    const auto key = keys.write();
    const auto value = values.write();
    parallel_for(
        "unsort", keys.range(), KOKKOS_LAMBDA(Index i) {
          key(i) = unsorted_key(i);
          value(i) = static_cast<std::uint32_t>(i);
        });
    keys.group().fence();
  }

  void run() const {
    sort_by_key(keys, values);
    keys.group().fence();
  }

  std::uint64_t digest() const {
    const auto key = keys.read();
    const auto value = values.read();
    const auto add = KOKKOS_LAMBDA(Index i, std::uint64_t & sum) {
      sum += pair_digest(i, key(i), value(i));
    };
    return parallel_reduce("digest", keys.range(), add, Sum<std::uint64_t>{}).value();
  }

  Array<std::uint32_t> keys;
  Array<std::uint32_t> values;
};

namespace {

/// Every run sorts the same unsorted pairs, whose writing is not timed.
template <class Pairs>
Side sorting_side(std::string name, const std::shared_ptr<Pairs>& pairs) {
  const auto seconds = std::make_shared<double>();
  const auto run = [=] {
    pairs->unsort();
    const auto start = std::chrono::steady_clock::now();
    pairs->run();
    *seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  };
  return {std::move(name), run, false, [=] { return *seconds; }};
}

Comparison sort_vs_cub() {
  const auto ours = std::make_shared<OurPairs>(devices());
  const auto cub = make_cub_sort(OurPairs::count);
  return {sorting_side("polykos", ours), {sorting_side("cub", cub)}, [=] {
            expect_equal("the sorted pairs' digest", ours->digest(), cub->digest());
          }};
}

Comparison sort_split() {
  const auto ours = std::make_shared<OurPairs>(slices(8, 16));
  const auto whole = std::make_shared<OurPairs>(slices(1, 128));
  return {sorting_side("polykos", ours), {sorting_side("one_slice", whole)}, [=] {
            expect_equal("the sorted pairs' digest on 8 slices", ours->digest(), whole->digest());
          }};
}

// 4 million atoms, and miniMD's interval between lists.
const md::Model melt{.units = 100, .steps_a_list = 20};

// The lists are made once in a run, and a kernel's first 28 launches try out its blocks.
constexpr int runs_to_settle = 30;

Side dynamics_side(std::string name, const std::shared_ptr<md::Simulation>& simulation) {
  return {std::move(name), [=] {
            simulation->advance();
            simulation->atoms().group().fence();
          }};
}

// Every side runs equally often, so all reach the same time.
Comparison md_vs_kokkos() {
  const auto ours = std::make_shared<md::Simulation>(devices(), melt);
  const auto rival = make_kokkos_dynamics(melt);
  return {dynamics_side("polykos", ours),
          {rival_side("kokkos", rival, 1)},
          [=] { expect_near("the energy of an atom", ours->energy(), rival->energy(), 1e-6); },
          static_cast<double>(melt.steps_a_list),
          0,
          runs_to_settle};
}

Comparison md_split() {
  const auto ours = std::make_shared<md::Simulation>(slices(8, 16), melt);
  const auto whole = std::make_shared<md::Simulation>(slices(1, 128), melt);
  return {dynamics_side("polykos", ours),
          {dynamics_side("one_slice", whole)},
          [=] { expect_near("the energy on 8 slices", ours->energy(), whole->energy(), 0); },
          static_cast<double>(melt.steps_a_list),
          0,
          runs_to_settle};
}

[[maybe_unused]] const bool registered = register_comparison("sort_vs_cub", sort_vs_cub) &&
                                         register_comparison("sort_split", sort_split) &&
                                         register_comparison("md_vs_kokkos", md_vs_kokkos) &&
                                         register_comparison("md_split", md_split);

}  // namespace
}  // namespace pk::bench
