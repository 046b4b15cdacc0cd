#include "ranks/probes.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <ctime>
#include <stdexcept>
#include <string>
#include <vector>

#include <polykos/filter/builtin.hpp>
#include <polykos/heat/relaxation.hpp>
#include <polykos/polykos.hpp>
#include <polykos/workload/digest.hpp>

namespace pk::test {
namespace {

using workload::detail::digest_term;

/// Of many magnitudes, so that the order of a sum shows in its bits.
POLYKOS_FUNCTION double rough_value(Index i) {
  const std::uint64_t bits = digest_term(i, 0);
  return std::ldexp(static_cast<double>(bits >> 11) - 0x1p52, static_cast<int>(bits % 20) - 60);
}

struct AddRough {
  View<const double> items;
  POLYKOS_FUNCTION void operator()(Index i, double& sum) const { sum += items(i) + rough_value(i); }
};

struct ScanRough {
  View<double> sums;
  POLYKOS_FUNCTION void operator()(Index i, double& sum, bool is_final) const {
    sum += rough_value(i);
    if (is_final) sums(i) = sum;
  }
};

struct DigestSums {
  View<const double> sums;
  POLYKOS_FUNCTION void operator()(Index i, std::uint64_t& digest) const {
    digest += digest_term(i, sums(i));
  }
};

struct RoughField {
  View<double, 2> u;
  POLYKOS_FUNCTION void operator()(Index i, Index j) const {
    u(i, j) = rough_value(i * u.extent(1) + j);
  }
};

struct RoughCube {
  View<double, 3> u;
  POLYKOS_FUNCTION void operator()(Index i, Index j, Index k) const {
    u(i, j, k) = rough_value((i * u.extent(1) + j) * u.extent(2) + k);
  }
};

/// Three items for each rank, each a tile, so that most ranks hold two subtrees.
Array<double> few_items(const Group& group, int scale) {
  return {Split::by_rows(group, Index{3} * scale), "items"};
}

double thread_seconds() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return static_cast<double>(now.tv_sec) + 1e-9 * static_cast<double>(now.tv_nsec);
}

Probed measured(const std::function<void()>& work) {
  const double start = thread_seconds();
  const Cost cost = cost_of(work);
  return {0, cost, thread_seconds() - start};
}

/// What each further step adds, so that a run's start and end do not count.
Probed for_each_step(const Probed& shorter, const Probed& longer, Index steps) {
  const auto each = [&](Index Cost::*part) {
    return divide_up(std::max<Index>(longer.cost.*part - shorter.cost.*part, 0), steps);
  };
  return {0,
          {each(&Cost::messages), each(&Cost::bytes), each(&Cost::rounds)},
          (longer.seconds - shorter.seconds) / static_cast<double>(steps)};
}

template <int Rank>
Probed heat_step_on(const Array<double, Rank>& u) {
  constexpr Index steps = 16;
  heat::detail::Relaxation<Rank> relaxation(u);
  const auto run = [&](Index count) { return measured([&] { relaxation.run({.steps = count}); }); };
  run(4);
  const Probed shorter = run(4);
  Probed probed = for_each_step(shorter, run(4 + steps), steps);
  probed.digest = relaxation.digest();
  return probed;
}

}  // namespace

Probed probe_reduction(const Group& group, int scale) {
  const Array<double> items = few_items(group, scale);
  double sum = 0;
  Probed probed = measured([&] {
    sum = parallel_reduce("sum", items.range(), AddRough{items.read()}, Sum<double>{}).value();
  });
  probed.digest = digest_term(0, sum);
  return probed;
}

Probed probe_scan(const Group& group, int scale) {
  const Array<double> sums = few_items(group, scale);
  Probed probed = measured(
      [&] { parallel_scan("scan", sums.range(), ScanRough{sums.write()}, Sum<double>{}).value(); });
  probed.digest =
      parallel_reduce("digest", sums.range(), DigestSums{sums.read()}, Sum<std::uint64_t>{})
          .value();
  return probed;
}

Probed probe_filter_step(const Group& group, int scale) {
  // So many particles make at least one tile for each rank.
  const auto tiles = static_cast<Index>(std::bit_ceil<unsigned>(std::max(scale, 16)));
  const filter::Options options{.particles = tiles * tiles, .seed = 1};
  std::uint64_t digest = 0;
  const auto run = [&](std::size_t steps) {
    return measured([&] {
      digest = filter::detail::run_builtin(group, filter::StochasticVolatility{.sigma = 0.02},
                                           std::vector(steps, 0.5), options)
                   .digest();
    });
  };
  const Probed shorter = run(1);
  Probed probed = for_each_step(shorter, run(2), 1);
  probed.digest = digest;
  return probed;
}

Probed probe_heat_step(const Group& group, int scale) {
  const Index rows = Index{8} * scale;
  const Array<double, 2> u(Split::by_rows(group, rows), "u", {rows, 4});
  parallel_for("start", u.range(), RoughField{u.write()});
  return heat_step_on(u);
}

Probed probe_heat_step_on_boxes(const Group& group, int scale) {
  std::array<Index, 3> extents{4, 4, 4};
  for (int doublings = 0; 1 << doublings < scale; ++doublings) extents[doublings % 3] *= 2;
  const Array<double, 3> u(group, "u", Shape<3>(extents), Along{0, 1, 2});
  parallel_for("start", u.range(), RoughCube{u.write()});
  return heat_step_on(u);
}

Index halo_cells_on_ranks(Index side, bool has_boxes, int ranks, const GroupMaker& make_group) {
  Index cells = 0;
  run_simulated(ranks, [&](const Ranks& own) {
    const Group group = make_group(own);
    const Shape<3> shape{side, side, side};
    const Cost all = cost_of_undelivered([&] {
      using Cube = Array<std::uint8_t, 3>;
      exchange_halo(has_boxes ? Cube(group, "u", shape, Halo{1}.with_corners(), Along{0, 1, 2})
                              : Cube(Split::by_rows(group, side), "u", shape, Halo{1}));
      group.fence();
    });
    cells += all.bytes - cost_of_undelivered([&] { group.fence(); }).bytes;
  });
  return cells;
}

Cost cost_on_ranks(Probe probe, int ranks, const GroupMaker& make_group, int* busiest) {
  const std::uint64_t alone = probe(make_group({}), ranks).digest;
  Cost most;
  run_simulated(ranks, [&](const Ranks& own) {
    const Probed probed = probe(make_group(own), ranks);
    if (probed.digest != alone) {
      throw std::runtime_error("rank " + std::to_string(own.rank()) + " of " +
                               std::to_string(ranks) + " has another digest than one device");
    }
    if (busiest != nullptr && probed.cost.messages > most.messages) *busiest = own.rank();
    for (Index Cost::*part : {&Cost::messages, &Cost::bytes, &Cost::rounds}) {
      most.*part = std::max(most.*part, probed.cost.*part);
    }
  });
  return most;
}

std::vector<double> seconds_on_ranks(Probe probe, const std::vector<int>& counts,
                                     const GroupMaker& make_group) {
  std::vector<Reception> receptions;
  for (const int ranks : counts) {
    Reception& reception = receptions.emplace_back();
    cost_on_ranks(probe, ranks, make_group, &reception.rank);
    run_simulated(ranks, [&](const Ranks& own) { probe(make_group(own), ranks); },
                  {.reception = &reception});
  }
  std::vector<std::vector<double>> samples(counts.size());
  for (int run = 0; run < 101; ++run) {
    for (std::size_t k = 0; k < counts.size(); ++k) {
      const auto sample = [&](const Ranks& own) {
        samples[k].push_back(probe(make_group(own), counts[k]).seconds);
      };
      replay_rank(counts[k], sample, receptions[k]);
    }
  }
  std::vector<double> medians;
  for (std::vector<double>& seconds : samples) {
    std::ranges::sort(seconds);
    medians.push_back(seconds[seconds.size() / 2]);
  }
  return medians;
}

}  // namespace pk::test
