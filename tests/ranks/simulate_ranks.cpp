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
                                    {"filter step", probe_filter_step}}) {
    for (const int ranks : counts) {
      const Cost cost = cost_on_ranks(probe, ranks, make_group);
      fmt::print("| {} | {} | {} | {} | {} |\n", name, ranks, cost.messages, cost.rounds,
                 cost.bytes);
      std::fflush(stdout);
    }
  }
}

void print_host_times(const std::vector<int>& counts, const GroupMaker& make_group) {
  fmt::print("\n| ranks | a rank's CPU time for a heat step | over that at 8 |\n|---|---|---|\n");
  const double base = seconds_on_ranks(probe_heat_step, 8, make_group);
  fmt::print("| 8 | {:.2f} us | 1.00 |\n", 1e6 * base);
  for (const int ranks : counts) {
    cost_on_ranks(probe_heat_step, ranks, make_group);
    const double seconds = seconds_on_ranks(probe_heat_step, ranks, make_group);
    fmt::print("| {} | {:.2f} us | {:.2f} |\n", ranks, 1e6 * seconds, seconds / base);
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
} catch (const std::exception& error) {
  std::fprintf(stderr, "simulate_ranks: %s\n", error.what());
  return 1;
}
