// Many threads that each send small independent iterations to a GPU, as it is often written. SIZE
// counts blocks, and each device gets eight threads with a channel each. Its faults are deliberate:
// - Every block pays for a launch and two copies of its own.
// - The copies block, and use pageable memory.
// - All threads of a GPU share its default stream, so they take turns.
// With --fixed, one thread for each device sends a block of all its channels at once.

#include <algorithm>
#include <cstdio>
#include <numeric>
#include <vector>

#include "baselines/channels/channels_kernel.hpp"
#include "baselines/common/crew.hpp"
#include "baselines/common/cuda_support.hpp"
#include "naive/program.hpp"

namespace pk::bench::fir {
namespace {

constexpr int threads_per_device = 8;

DeviceBuffer<float> upload(const std::vector<float>& values) {
  auto buffer = allocate_on_device<float>(values.size());
  check_cuda(cudaMemcpy(buffer.get(), values.data(), values.size() * sizeof(float),
                        cudaMemcpyHostToDevice),
             "an upload");
  return buffer;
}

DeviceBuffer<float> upload_taps() {
  std::vector<float> weights(tap_count);
  for (int k = 0; k < tap_count; ++k) weights[k] = tap(k);
  return upload(weights);
}

std::vector<float> signal_of(int channel) {
  std::vector<float> signal(period * block_size);
  for (int i = 0; i < period * block_size; ++i) signal[i] = sample(channel % channel_count, i);
  return signal;
}

int blocks_of(int channel, const Request& request) {
  const int channels = request.devices * threads_per_device;
  return request.size / channels + (channel < request.size % channels ? 1 : 0);
}

/// Returns the sum of the blocks' powers.
double filter_channel(int channel, const Request& request) {
  const int blocks = blocks_of(channel, request);
  const std::vector<float> signal = signal_of(channel);
  const auto taps = upload_taps();
  const auto history = upload(std::vector<float>(history_size));
  const auto input = allocate_on_device<float>(block_size);
  const auto output = allocate_on_device<Filtered>(1);

  Filtered result{};
  double total = 0;
  for (int block = 0; block < blocks; ++block) {
    check_cuda(cudaMemcpy(input.get(), &signal[block % period * block_size],
                          block_size * sizeof(float), cudaMemcpyHostToDevice),
               "an upload");
    filter_block<<<1, filter_threads>>>(input.get(), taps.get(), history.get(), output.get());
    check_cuda(cudaGetLastError(), "launching the filter");
    check_cuda(cudaMemcpy(&result, output.get(), sizeof(result), cudaMemcpyDeviceToHost),
               "a download");
    total += result.power;
  }
  return total;
}

/// The same for all the channels of one device.
double filter_batches(int device, const Request& request) {
  constexpr int width = threads_per_device;
  struct Batch {
    float input[width][block_size];
    Filtered output[width];
  };
  const auto channel = [&](int slot) { return device + slot * request.devices; };
  std::vector<std::vector<float>> signals(width);
  for (int slot = 0; slot < width; ++slot) signals[slot] = signal_of(channel(slot));
  const auto taps = upload_taps();
  const auto history = upload(std::vector<float>(width * history_size));
  const auto input = allocate_on_device<float>(width * block_size);
  const auto output = allocate_on_device<Filtered>(width);
  Batch* pinned = nullptr;
  check_cuda(cudaMallocHost(&pinned, sizeof(Batch)), "cudaMallocHost");
  const std::unique_ptr<Batch, Releaser<cudaFreeHost>> batch(pinned);
  const Stream stream = make_stream();

  double total = 0;
  for (int block = 0; block < blocks_of(channel(0), request); ++block) {
    for (int slot = 0; slot < width; ++slot) {
      std::copy_n(&signals[slot][block % period * block_size], block_size, batch->input[slot]);
    }
    check_cuda(cudaMemcpyAsync(input.get(), batch->input, sizeof(batch->input),
                               cudaMemcpyHostToDevice, stream.get()),
               "an upload");
    filter_block<<<width, filter_threads, 0, stream.get()>>>(input.get(), taps.get(), history.get(),
                                                             output.get());
    check_cuda(cudaGetLastError(), "launching the filter");
    check_cuda(cudaMemcpyAsync(batch->output, output.get(), sizeof(batch->output),
                               cudaMemcpyDeviceToHost, stream.get()),
               "a download");
    check_cuda(cudaStreamSynchronize(stream.get()), "waiting for a batch");
    for (int slot = 0; slot < width; ++slot) {
      if (block < blocks_of(channel(slot), request)) total += batch->output[slot].power;
    }
  }
  return total;
}

void filter_on_gpus(const Request& request) {
  const int threads = request.devices * (request.is_fixed ? 1 : threads_per_device);
  std::vector<double> powers(threads);
  Crew crew(threads, [&](int thread) {
    request.select(thread % request.devices);
    powers[thread] = (request.is_fixed ? filter_batches : filter_channel)(thread, request);
  });
  for (int device = 0; device < request.devices; ++device) request.select(device);

  const WorkTimer timer;
  crew.run();
  const double seconds = timer.seconds();
  WorkTimer::print(seconds);
  std::printf("mean power: %.12g\n", std::reduce(powers.begin(), powers.end()) / request.size);
  std::printf("%d threads: %.0f blocks a second\n", threads, request.size / seconds);
}

}  // namespace
}  // namespace pk::bench::fir

int main(int argc, char** argv) {
  return pk::bench::run_program(argc, argv, 1 << 14, 2, pk::bench::fir::filter_on_gpus);
}
