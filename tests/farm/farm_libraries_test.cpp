#include <gmock/gmock.h>

#include <map>

#include <polykos/polykos.hpp>

#include "support/devices.hpp"

#ifdef KOKKOS_ENABLE_CUDA
#include <cublas_v2.h>
#include <dlfcn.h>

// This program does not link cuBLAS, so it finds what the worker has loaded.
#define CUBLAS(name) reinterpret_cast<decltype(&name)>(dlsym(RTLD_DEFAULT, #name))
#endif

namespace pk::test {
namespace {

#ifdef KOKKOS_ENABLE_CUDA

/// An m x k matrix times a k x n one. Long sums into few results are those that cuBLAS splits.
struct Product {
  int m, n, k;
};
const std::vector<Product> products{{64, 64, 64},     {1000, 1000, 1000}, {32, 32, 100000},
                                    {300, 200, 9000}, {50, 1, 60000},     {1, 1, 3000000}};

std::vector<std::vector<double>> multiply_all(const GroupOptions& options) {
  const auto load = [](Index task) { return products[task]; };
  const auto compute = [](Worker& worker, const Product& size) {
    const int m = size.m, n = size.n, k = size.k;
    const double* a = worker.upload(rough_values(Index{m} * k, 1));
    const double* b = worker.upload(rough_values(Index{k} * n, 2));
    auto* c = worker.allocate<double>(m * n);
    worker.cublas("multiply", [&](cublasHandle_t handle) {
      const double one = 1, zero = 0;
      const cublasOperation_t plain = CUBLAS_OP_N;
      if (m == 1) CUBLAS(cublasSetPointerMode_v2)(handle, CUBLAS_POINTER_MODE_DEVICE);
      EXPECT_EQ(m == 1 ? CUBLAS(cublasDdot_v2)(handle, k, a, 1, b, 1, c)
                : n == 1
                    ? CUBLAS(cublasDgemv_v2)(handle, plain, m, k, &one, a, m, b, 1, &zero, c, 1)
                    : CUBLAS(cublasDgemm_v2)(handle, plain, plain, m, n, k, &one, a, m, b, k, &zero,
                                             c, m),
                CUBLAS_STATUS_SUCCESS);
    });
    return worker.download(c, m * n);
  };
  std::vector<std::vector<double>> results(products.size());
  const auto store = [&](Index task, std::span<const double> c) {
    results[task].assign(c.begin(), c.end());
  };
  EXPECT_EQ(Farm(devices(options)).run(std::ssize(products), load, compute, store).stored,
            std::ssize(products));
  return results;
}

TEST(FarmLibraries, CublasGivesTheSameBitsOnSlicesOfAnySize) {
  const auto whole = multiply_all({.devices = 1});
  const auto a = rough_values(64 * 64, 1);
  const auto b = rough_values(64 * 64, 2);
  double corner = 0;
  double magnitude = 0;
  for (int k = 0; k < 64; ++k) {
    corner += a[k * 64] * b[k];
    magnitude += std::fabs(a[k * 64] * b[k]);
  }
  EXPECT_NEAR(whole[0].at(0), corner, 1e-13 * magnitude);
  for (const std::vector<int>& sms : {std::vector{16}, {48}, {16, 48}}) {
    const auto sliced = multiply_all({.devices = static_cast<int>(sms.size()), .slice_sms = sms});
    for (std::size_t task = 0; task < products.size(); ++task) {
      EXPECT_TRUE(sliced[task] == whole[task]) << "task " << task << " on " << sms[0] << " SMs";
    }
  }
}

#else

TEST(FarmLibraries, CublasGivesTheSameBitsOnSlicesOfAnySize) { SKIP_UNLESS_GPU("cuBLAS"); }

#endif

TEST(FarmLibraries, AWorkerKeepsItsOwnHandleAndAHostBuildHasNone) {
  const auto compute = [](Worker& worker, Index /*task*/) {
    void* own = nullptr;
    worker.cusparse("look", [&](cusparseContext* handle) { own = handle; });
    return std::pair(&worker.group(), own);
  };
  std::map<const Group*, void*> handles;
  const auto store = [&](Index /*task*/, const std::pair<const Group*, void*>& seen) {
    handles.insert(seen);
    for (const auto& [owner, handle] : handles)
      EXPECT_EQ(owner == seen.first, handle == seen.second);
  };
  const auto load = [](Index task) { return task; };
  const FarmReport report = Farm(devices(2)).run(30, load, compute, store);
  EXPECT_EQ(report.stored, backend_name() == "cuda" ? 30 : 0);
  for (const auto& failure : report.failures) {
    EXPECT_THAT(failure.message, testing::HasSubstr("a host build has no cuSPARSE"));
  }
}

}  // namespace
}  // namespace pk::test
