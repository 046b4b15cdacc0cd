#include <fmt/format.h>

#include <polykos/backend/cuda/calls.hpp>
#include <polykos/backend/cuda/cuda_backend.hpp>
#include <polykos/backend/detail/gpu_uuid.hpp>
#include <polykos/support/error.hpp>

namespace pk::detail {

std::vector<DeviceInfo> visible_gpus() {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status != cudaSuccess || count == 0) {
    cudaGetLastError();
    throw DeviceError(fmt::format(
        "no GPU is available ({}); check nvidia-smi and CUDA_VISIBLE_DEVICES, or use the host "
        "build, which simulates devices",
        cudaGetErrorString(status == cudaSuccess ? cudaErrorNoDevice : status)));
  }
  std::vector<DeviceInfo> gpus;
  for (int gpu = 0; gpu < count; ++gpu) {
    cudaDeviceProp properties{};
    cuda::check(cudaGetDeviceProperties(&properties, gpu), "reporting its properties", gpu);
    gpus.push_back({DeviceKind::gpu, properties.name, format_gpu_uuid(properties.uuid.bytes), gpu,
                    properties.multiProcessorCount, 0,
                    fmt::format("{:04x}:{:02x}:{:02x}.0", properties.pciDomainID,
                                properties.pciBusID, properties.pciDeviceID)});
  }
  return gpus;
}

}  // namespace pk::detail
