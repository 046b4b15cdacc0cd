// Power iteration with cuBLAS: each device multiplies its rows of a matrix by the whole vector.
#include <cstdio>
#include <memory>
#include <vector>

#include <polykos/polykos.hpp>

#ifdef KOKKOS_ENABLE_CUDA
#include <cublas_v2.h>

void require(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS) throw pk::DeviceError(cublasGetStatusString(status));
}

class Blas {
 public:
  /// A handle belongs to the GPU that is current when it is made.
  explicit Blas(const pk::Device& /*device*/) { require(cublasCreate(&handle_)); }
  ~Blas() { cublasDestroy(handle_); }
  Blas(const Blas&) = delete;
  Blas& operator=(const Blas&) = delete;

  void multiply(const pk::Device& device, int rows, int columns, const double* a, const double* x,
                double* y) const {
    const double one = 1;
    const double zero = 0;
    require(cublasSetStream(handle_, device.stream()));
    // Rows in C order are the columns of the transpose.
    require(cublasDgemv(handle_, CUBLAS_OP_T, columns, rows, &one, a, columns, x, 1, &zero, y, 1));
  }

 private:
  cublasHandle_t handle_ = nullptr;
};
#else
// Simulated devices have no cuBLAS.
struct Blas {
  explicit Blas(const pk::Device& /*device*/) {}
  static void multiply(const pk::Device& /*device*/, int rows, int columns, const double* a,
                       const double* x, double* y) {
    for (int i = 0; i < rows; ++i) {
      y[i] = 0;
      for (int j = 0; j < columns; ++j) y[i] += a[i * columns + j] * x[j];
    }
  }
};
#endif

int main(int argc, char** argv) {
  const pk::Runtime runtime(argc, argv);
  const pk::Group gpus = runtime.devices();
  constexpr int n = 200;
  const pk::Array<double, 2> matrix(gpus, "matrix", {n, n});
  const pk::Array<double> vector(gpus, "vector", n);
  const pk::Array<double> product(gpus, "product", n);
  const auto entry = matrix.write();
  pk::parallel_for(
      "fill", matrix.range(), KOKKOS_LAMBDA(pk::Index i, pk::Index j) {
        entry(i, j) = static_cast<double>(i < j ? i : j) + 1;
      });
  pk::deep_copy(vector, 1.0);

  std::vector<std::unique_ptr<Blas>> handles(gpus.size());
  pk::for_each_device("start cuBLAS", gpus, [&](const pk::Device& device) {
    handles[device.id().index] = std::make_unique<Blas>(device);
  });
  const auto multiply = [&handles, a = matrix.read(), x = vector.read_all(),
                         y = product.write()](const pk::Device& device) {
    const auto rows = static_cast<int>(device.own_rows(y).size());
    if (rows == 0) return;
    handles[device.id().index]->multiply(device, rows, n, device.data(a), device.shard(x).data(),
                                         device.data(y));
  };

  const auto x = vector.write();
  const auto y = product.read();
  double largest = 0;
  for (int round = 0; round < 30; ++round) {
    pk::all_gather(vector);
    pk::for_each_device("multiply", gpus, multiply);
    pk::parallel_reduce(
        "norm", product.range(),
        KOKKOS_LAMBDA(pk::Index i, double& own) { own = pk::max(own, y(i)); },
        Kokkos::Max<double>(largest));
    pk::parallel_for(
        "scale", vector.range(), KOKKOS_LAMBDA(pk::Index i) { x(i) = y(i) / largest; });
  }
  std::printf("%.17g\n", largest);
}
