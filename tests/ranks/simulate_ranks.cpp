// Runs the library on many ranks in one process, and prints what a rank pays. See
// scripts/simulate-ranks.
#include <fmt/format.h>

#include <cstdio>
#include <exception>
#include <string_view>
#include <utility>
#include <vector>

#include <polykos/runtime/runtime.hpp>
#include <polykos/support/text.hpp>

#include "ranks/probes.hpp"

namespace pk::test {
namespace {

void print_costs(const std::vector<int>& counts, const GroupMaker& make_group) {
  fmt::print(
      "Simulated ranks, one simulated device each. Every result has the bits of one device's.\n"
      "The most that any rank has:\n\n| work | ranks | messages | rounds | bytes |\n"
      "|---|---|---|---|---|\n");
  for (const auto& [name, probe] : {std::pair<const char*, Probe>{"reduction", probe_reduction},
                                    {"scan", probe_scan},
                                    {"filter step", probe_filter_step},
                                    {"heat step, slabs", probe_heat_step},
                                    {"heat step, boxes", probe_heat_step_on_boxes}}) {
    for (const int ranks : counts) {
      const Cost cost = cost_on_ranks(probe, ranks, make_group);
      fmt::print("| {} | {} | {} | {} | {} |\n", name, ranks, cost.messages, cost.rounds,
                 cost.bytes);
      std::fflush(stdout);
    }
  }
}

void print_host_times(std::vector<int> counts, const GroupMaker& make_group) {
  counts.insert(counts.begin(), 8);
  fmt::print(
      "\n| split | ranks | the busiest rank's CPU time for a heat step | over that at 8 |\n"
      "|---|---|---|---|\n");
  for (const auto& [name, probe] : {std::pair<const char*, Probe>{"slabs", probe_heat_step},
                                    {"boxes", probe_heat_step_on_boxes}}) {
    const std::vector<double> seconds = seconds_on_ranks(probe, counts, make_group);
    for (std::size_t k = 0; k < counts.size(); ++k) {
      fmt::print("| {} | {} | {:.2f} us | {:.2f} |\n", name, counts[k], 1e6 * seconds[k],
                 seconds[k] / seconds.front());
    }
    std::fflush(stdout);
  }
}

void print_halos(const std::vector<int>& counts, const GroupMaker& make_group) {
  constexpr Index side = 1024;
  fmt::print(
      "\n| ranks | halo cells of {}^3 in slabs | in boxes | slabs over boxes "
      "|\n|---|---|---|---|\n",
      side);
  for (const int ranks : counts) {
    // Fewer would each need much memory.
    if (ranks < 64) continue;
    const Index slabs = halo_cells_on_ranks(side, false, ranks, make_group);
    const Index boxes = halo_cells_on_ranks(side, true, ranks, make_group);
    fmt::print("| {} | {} | {} | {:.1f} |\n", ranks, slabs, boxes,
               static_cast<double>(slabs) / static_cast<double>(boxes));
    std::fflush(stdout);
  }
}

}  // namespace
}  // namespace pk::test

int main(int argc, char** argv) try {
  std::vector<int> counts;
  for (const std::string_view word : std::vector(argv + 1, argv + argc)) {
    counts.push_back(static_cast<int>(pk::parse_integer("ranks", word, 2, pk::max_devices)));
  }
  if (counts.empty()) counts = {64, 256, 1024, 4096};
  const pk::Runtime runtime({.ranks = pk::Ranks{}});
  const auto make_group = [&](const pk::Ranks& ranks) {
    return runtime.devices({.devices = 1, .ranks = ranks});
  };
  pk::test::print_costs(counts, make_group);
  pk::test::print_host_times(counts, make_group);
  pk::test::print_halos(counts, make_group);
} catch (const std::exception& error) {
  std::fprintf(stderr, "simulate_ranks: %s\n", error.what());
  return 1;
}
