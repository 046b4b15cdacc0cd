// Many threads, each with a small iteration of its own. The batcher runs them as a few large ones.
// Each channel looks for the largest eigenvalue of its tridiagonal matrix by power iteration.
#include <cmath>
#include <cstdio>
#include <thread>
#include <vector>

#include <polykos/polykos.hpp>

constexpr pk::Index n = 4;
using Item = pk::BatchItem<double>;

// An item brings the matrix's diagonal, and the channel's vector stays on its device.
void iterate(const pk::Batch<double>& batch) {
  batch.parallel_for(
      "multiply", KOKKOS_LAMBDA(const Item& item, pk::Index i) {
        const double* x = item.state;
        const double product =
            item.input[i] * x[i] + (i > 0 ? x[i - 1] : 0) + (i + 1 < n ? x[i + 1] : 0);
        item.scratch[i] = item.position == 0 ? 1 : product;
      });
  batch.parallel_reduce(
      "norm",
      KOKKOS_LAMBDA(const Item& item, pk::Index i, double& sum) {
        sum += item.scratch[i] * item.scratch[i];
      },
      pk::Sum<double>{},
      KOKKOS_LAMBDA(const Item& item, double sum) { item.output[0] = std::sqrt(sum); });
  batch.parallel_for(
      "normalise", KOKKOS_LAMBDA(const Item& item, pk::Index i) {
        item.state[i] = item.scratch[i] / item.output[0];
      });
}

int main(int argc, char** argv) {
  constexpr int channels = 8;
  const pk::Runtime runtime(argc, argv);
  const pk::Batcher<double> batcher(
      runtime.devices(), "power iteration",
      {.channels = channels, .input_size = n, .output_size = 1, .state_size = n, .scratch_size = n},
      [](const pk::Batch<double>& batch) { iterate(batch); });

  std::vector<double> eigenvalues(channels);
  std::vector<std::thread> threads(channels);
  for (int channel = 0; channel < channels; ++channel) {
    threads[channel] = std::thread([&, channel] {
      const std::vector<double> diagonal(n, 2.0 + channel);
      for (int step = 0; step < 100; ++step) {
        eigenvalues[channel] = batcher.submit(channel, diagonal).get()[0];
      }
    });
  }
  for (std::thread& thread : threads) thread.join();

  // The diagonal plus the golden ratio.
  std::printf("%.17g\n", eigenvalues.back());
}
