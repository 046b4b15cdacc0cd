#include "harness/hardware.hpp"

#include <fmt/format.h>

#include "harness/cuda_check.hpp"

namespace pk::bench {
namespace {

std::string version_text(int version) {
  return fmt::format("{}.{}", version / 1000, version % 1000 / 10);
}

}  // namespace

std::map<std::string, std::string> describe_hardware() {
  int count = 0;
  int driver = 0;
  int runtime = 0;
  cudaDeviceProp gpu{};
  check_cuda(cudaGetDeviceCount(&count), "looking for a GPU");
  check_cuda(cudaGetDeviceProperties(&gpu, 0), "describing the GPU");
  check_cuda(cudaDriverGetVersion(&driver), "reading the driver's version");
  check_cuda(cudaRuntimeGetVersion(&runtime), "reading the runtime's version");
  return {{"gpu", gpu.name},
          {"gpu_count", std::to_string(count)},
          {"gpu_sms", std::to_string(gpu.multiProcessorCount)},
          {"gpu_memory_mib", std::to_string(gpu.totalGlobalMem >> 20)},
          {"cuda_driver", version_text(driver)},
          {"cuda_runtime", version_text(runtime)}};
}

}  // namespace pk::bench
