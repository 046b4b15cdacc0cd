#include <algorithm>
#include <vector>

#include <polykos/solve/kernels.hpp>
#include <polykos/solve/whole_solve.hpp>

namespace pk::solve::detail {

void solve_by_teams(Worker& worker, std::span<const System> systems) {
  const std::string label = "solve small systems";
  // The largest start first, so that the kernel does not end with one of them alone.
  std::vector<System> sorted(systems.begin(), systems.end());
  std::sort(sorted.begin(), sorted.end(), [](const System& a, const System& b) {
    return a.is_fused() != b.is_fused() ? a.is_fused() : a.entries > b.entries;
  });
  Index fused = 0;
  int wanted_bytes = 0;
  for (; fused < std::ssize(sorted) && sorted[fused].is_fused(); ++fused) {
    wanted_bytes = std::max(wanted_bytes, ResidentMatrix::most_bytes(sorted[fused]));
  }
  const System* on_device = worker.upload(sorted);
  if (fused > 0) {
    worker.launch(label, [&](const ExecutionSpace& space) {
      const int bytes = std::min(wanted_bytes, most_resident_bytes(space));
      launch_resident_teams(space, label, fused, bytes, WholeSolve<true>{on_device, bytes});
    });
  }
  launch_teams(worker, label, std::ssize(sorted) - fused, WholeSolve<false>{on_device + fused});
}

}  // namespace pk::solve::detail
