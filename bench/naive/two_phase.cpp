// An independent phase, then one where any element may read any other, as it is often written for
// several GPUs. The loop is in baselines/exchange/two_phase_loop.cpp. Its faults are deliberate:
// - Every state travels through pinned host memory, whether or not a peer link exists.
// - The host stops all the GPUs twice an iteration.
// - Downloads, uploads and kernels take turns, and never overlap.
// With --fixed, each GPU fetches the states from the others, ordered by events.

#include <cstdio>
#include <numeric>
#include <utility>
#include <vector>

#include "baselines/exchange/two_phase_loop.hpp"
#include "naive/program.hpp"

namespace pk::bench {
namespace {

constexpr int rounds = 4096;
constexpr int iterations = 50;

void iterate_on_gpus(const Request& request) {
  std::vector<TwoPhaseLoop::Device> devices(request.devices);
  for (int device = 0; device < request.devices; ++device) {
    request.select(device);
    devices[device] = {request.gpu_of(device), make_stream()};
  }
  TwoPhaseLoop loop(request.size, std::move(devices));
  if (request.is_fixed) loop.use_peer_copies();

  double copy_seconds = 0;
  const WorkTimer timer;
  for (int iteration = 0; iteration < iterations; ++iteration) copy_seconds += loop.iterate(rounds);
  loop.wait();
  const double seconds = timer.seconds();
  WorkTimer::print(seconds);

  const std::vector<double> weights = loop.weights();
  std::printf("sum of weights: %.17g\n", std::accumulate(weights.begin(), weights.end(), 0.0));
  std::printf("iteration: %.3f ms, %.0f%% of it waiting for copies\n", 1e3 * seconds / iterations,
              100 * copy_seconds / seconds);
}

}  // namespace
}  // namespace pk::bench

int main(int argc, char** argv) {
  return pk::bench::run_program(argc, argv, 1 << 24, 2, pk::bench::iterate_on_gpus);
}
