// An iteration in two phases, with __global__ kernels that know nothing of Polykos.
#include <cstdio>
#include <numeric>
#include <vector>

#include <polykos/polykos.hpp>

#include "launch.hpp"

__global__ void phase_one(double* state, const double* weight, long offset, long count) {
  const long i = blockIdx.x * long{blockDim.x} + threadIdx.x;
  if (i < count) state[i] = 0.5 * weight[i] + static_cast<double>((offset + i) % 7);
}

__global__ void phase_two(double* weight, const double* all_states, long offset, long count,
                          long total) {
  const long i = blockIdx.x * long{blockDim.x} + threadIdx.x;
  if (i < count)
    weight[i] = 0.5 * (all_states[offset + i] + all_states[(offset + i) * 7919 % total]);
}

int main(int argc, char** argv) {
  const pk::Runtime runtime(argc, argv);
  const pk::Group gpus = runtime.devices();
  const long total = 100'003;
  const pk::Array<double> states(gpus, "states", total);
  const pk::Array<double> weights(gpus, "weights", total);

  const auto first = [state = states.write(), weight = weights.read()](const pk::Device& device) {
    const pk::Rows own = device.own_rows(state);
    launch(phase_one, own.size(), device, device.data(state), device.data(weight), own.begin,
           own.size());
  };
  const auto second = [weight = weights.write(),
                       all = states.read_all()](const pk::Device& device) {
    const pk::Rows own = device.own_rows(weight);
    launch(phase_two, own.size(), device, device.data(weight), device.shard(all).data(), own.begin,
           own.size(), all.size());
  };
  pk::repeat(gpus, 40, [&] {
    pk::for_each_device("phase one", gpus, first);
    pk::all_gather(states);
    pk::for_each_device("phase two", gpus, second);
  });

  const std::vector<double> result = pk::to_vector(weights);
  std::printf("%.17g\n", std::accumulate(result.begin(), result.end(), 0.0) / total);
}
