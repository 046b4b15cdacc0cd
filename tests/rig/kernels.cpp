// Launches. A kernel may be given an address that it never uses, so one that its GPU cannot reach
// is not refused. It is replaced by one that faults, as the original would on a separate GPU.

#include <cstring>
#include <set>
#include <span>
#include <utility>

#include "rig.hpp"

// What nvcc makes of <<<...>>>.
extern "C" cudaError_t __cudaLaunchKernel(cudaKernel_t kernel, dim3 blocks, dim3 threads,
                                          void** arguments, std::size_t shared_bytes,
                                          cudaStream_t stream);

namespace pk::rig {
namespace {

/// Its entry and its GPU.
using LoadedKernel = std::pair<const void*, int>;

struct Kernels {
  std::mutex mutex;
  /// By kernel and GPU: the most dynamic shared memory that it was allowed there.
  std::map<std::pair<cudaKernel_t, int>, std::size_t> shared_limits;
  std::string latest_foreign_address;
  /// What the program takes for kernels that are loaded on one GPU.
  std::set<LoadedKernel> loaded;
};

cudaKernel_t kernel_of(const void* function) {
  cudaKernel_t kernel{};
  cudaGetKernel(&kernel, function);
  return kernel;
}

std::string describe(cudaKernel_t kernel) {
  const char* name = "";
  cuKernelGetName(&name, kernel);
  return "kernel " + std::string(name).substr(0, 200);
}

/// A launch that has been checked, with a copy of its arguments.
class Launch {
 public:
  Launch(cudaKernel_t kernel, void** arguments, std::size_t shared_bytes, cudaStream_t stream)
      : kernel_(kernel), gpu_(open_current_gpu()) {
    if (const int other = tags<cudaStream_t>().gpu_of(stream); other != gpu_) {
      refuse(describe(kernel) + " is launched on a stream of " + name_of(other) + " while " +
             name_of(gpu_) + " is current");
    }
    require_allowed(shared_bytes);
    std::size_t offset = 0;
    std::size_t bytes = 0;
    while (cuKernelGetParamInfo(kernel, copies_.size(), &offset, &bytes) == CUDA_SUCCESS) {
      std::vector<const void*> words(bytes / sizeof(void*) + 1);
      std::memcpy(words.data(), arguments[copies_.size()], bytes);
      hide_foreign(words);
      copies_.push_back(std::move(words));
      arguments_.push_back(copies_.back().data());
    }
  }

  void** arguments() { return arguments_.data(); }

 private:
  void require_allowed(std::size_t shared_bytes) const {
    if (shared_bytes <= 48 << 10) return;
    const std::lock_guard lock(the<Kernels>().mutex);
    if (shared_bytes <= the<Kernels>().shared_limits[{kernel_, gpu_}]) return;
    refuse(describe(kernel_) + " takes more shared memory than it was allowed on " + name_of(gpu_));
  }

  void hide_foreign(std::span<const void*> words) const {
    for (const void*& word : words) {
      const std::optional<int> owner = owner_of(word);
      if (!owner || can_address(gpu_, *owner)) continue;
      word = out_of_reach(word);
      const std::lock_guard lock(the<Kernels>().mutex);
      the<Kernels>().latest_foreign_address = describe(kernel_) + " on " + name_of(gpu_) +
                                              " uses memory of " + name_of(*owner) +
                                              " without peer access";
    }
  }

  cudaKernel_t kernel_;
  int gpu_;
  std::vector<std::vector<const void*>> copies_;
  std::vector<void*> arguments_;
};

}  // namespace

cudaError_t checked(cudaError_t status) {
  if (status != cudaErrorIllegalAddress) return status;
  const std::lock_guard lock(the<Kernels>().mutex);
  const std::string& suspect = the<Kernels>().latest_foreign_address;
  if (!suspect.empty()) refuse("an illegal address; probably " + suspect);
  return status;
}

}  // namespace pk::rig

using namespace pk::rig;

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* function) {
  open_current_gpu();
  return POLYKOS_REAL(cudaFuncGetAttributes)(attributes, function);
}

cudaError_t cudaFuncSetAttribute(const void* function, cudaFuncAttribute attribute, int value) {
  const int gpu = open_current_gpu();
  if (attribute == cudaFuncAttributeMaxDynamicSharedMemorySize) {
    const cudaKernel_t kernel = kernel_of(function);
    const std::lock_guard lock(the<Kernels>().mutex);
    the<Kernels>().shared_limits[{kernel, gpu}] = static_cast<std::size_t>(value);
  }
  return POLYKOS_REAL(cudaFuncSetAttribute)(function, attribute, value);
}

cudaError_t __cudaLaunchKernel(cudaKernel_t kernel, dim3 blocks, dim3 threads, void** arguments,
                               std::size_t shared_bytes, cudaStream_t stream) {
  Launch launch(kernel, arguments, shared_bytes, stream);
  return checked(POLYKOS_REAL(__cudaLaunchKernel)(kernel, blocks, threads, launch.arguments(),
                                                  shared_bytes, stream));
}

cudaError_t cudaLaunchKernel(const void* function, dim3 blocks, dim3 threads, void** arguments,
                             std::size_t shared_bytes, cudaStream_t stream) {
  Launch launch(kernel_of(function), arguments, shared_bytes, stream);
  return checked(POLYKOS_REAL(cudaLaunchKernel)(function, blocks, threads, launch.arguments(),
                                                shared_bytes, stream));
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* shape, const void* function,
                                void** arguments) {
  Launch launch(kernel_of(function), arguments, shape->dynamicSmemBytes, shape->stream);
  return checked(POLYKOS_REAL(cudaLaunchKernelExC)(shape, function, launch.arguments()));
}

cudaError_t cudaGetFuncBySymbol(cudaFunction_t* loaded, const void* function) {
  const int gpu = open_current_gpu();
  const std::lock_guard lock(the<Kernels>().mutex);
  const LoadedKernel& known = *the<Kernels>().loaded.emplace(function, gpu).first;
  *loaded = reinterpret_cast<cudaFunction_t>(const_cast<LoadedKernel*>(&known));
  return cudaSuccess;
}

CUresult cuLaunchKernelEx(const CUlaunchConfig* shape, CUfunction loaded, void** arguments,
                          void** extra) {
  const auto [function, gpu] = *reinterpret_cast<const LoadedKernel*>(loaded);
  Launch launch(kernel_of(function), arguments, shape->sharedMemBytes, shape->hStream);
  if (gpu != current_gpu()) {
    refuse(describe(kernel_of(function)) + " was loaded on " + name_of(gpu) +
           ", and is launched on " + name_of(current_gpu()));
  }
  cudaFunction_t real = nullptr;
  POLYKOS_REAL(cudaGetFuncBySymbol)(&real, function);
  const CUresult status = POLYKOS_REAL(cuLaunchKernelEx)(shape, real, launch.arguments(), extra);
  if (status == CUDA_ERROR_ILLEGAL_ADDRESS) checked(cudaErrorIllegalAddress);
  return status;
}

cudaError_t cudaGetLastError() { return checked(POLYKOS_REAL(cudaGetLastError)()); }
