#pragma once

#include <functional>
#include <string>
#include <vector>

namespace pk::bench::everyday {

/// One kernel of the suite, with its data, on one side.
struct Contestant {
  std::string name;
  /// Queues so many calls, and waits.
  std::function<void(int)> run;
  /// Of the results of one call on fresh inputs.
  std::function<double()> checksum;
};

/// Plain Kokkos, in each layout and with each of several tiles.
std::vector<Contestant> on_kokkos(const std::string& kernel);

}  // namespace pk::bench::everyday
