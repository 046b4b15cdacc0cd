// A task farm: square Hilbert matrices of many sizes with cuBLAS, and add up the traces.
#include <cstdio>
#include <numeric>
#include <vector>

#include <polykos/polykos.hpp>

#ifdef KOKKOS_ENABLE_CUDA
#include <cublas_v2.h>

void square(pk::Worker& worker, int n, const double* a, double* product) {
  worker.cublas("square", [&](cublasHandle_t handle) {
    const double one = 1;
    const double zero = 0;
    const cublasStatus_t status =
        cublasDgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, a, n, a, n, &zero, product, n);
    if (status != CUBLAS_STATUS_SUCCESS) throw pk::DeviceError(cublasGetStatusString(status));
  });
}
#else
// Simulated devices have no cuBLAS.
void square(pk::Worker& worker, int n, const double* a, double* product) {
  worker.launch("square", [&](const pk::ExecutionSpace& space) {
    Kokkos::parallel_for(
        "square", Kokkos::RangePolicy<pk::ExecutionSpace>(space, 0, n * n), KOKKOS_LAMBDA(int at) {
          product[at] = 0;
          for (int k = 0; k < n; ++k) product[at] += a[k * n + at % n] * a[at / n * n + k];
        });
  });
}
#endif

int size_of(pk::Index task) { return static_cast<int>(8 + task * 37 % 120); }

int main(int argc, char** argv) {
  const pk::Runtime runtime(argc, argv);
  pk::Farm farm(runtime.devices());
  std::vector<double> traces(50);

  const pk::FarmReport report = farm.run(
      std::ssize(traces),
      [](pk::Index task) {  // Loads, ahead of the devices.
        const int n = size_of(task);
        std::vector<double> matrix(n * n);
        for (int at = 0; at < n * n; ++at) {
          const int denominator = 1 + at % n + at / n;
          matrix[at] = 1.0 / denominator;
        }
        return std::pair(n, matrix);
      },
      [](pk::Worker& worker, const std::pair<int, std::vector<double>>& input) {  // Queues work.
        const auto& [n, matrix] = input;
        auto* product = worker.allocate<double>(n * n);
        square(worker, n, worker.upload(matrix), product);
        return worker.download(product, n * n);
      },
      [&](pk::Index task, std::span<const double> product) {  // Stores, behind the devices.
        const int n = size_of(task);
        for (int i = 0; i < n; ++i) traces[task] += product[i * n + i];
      });

  for (const auto& failure : report.failures) std::fprintf(stderr, "%s\n", failure.message.c_str());
  if (report.stored < std::ssize(traces)) return 1;
  std::printf("%.17g\n", std::accumulate(traces.begin(), traces.end(), 0.0));
}
