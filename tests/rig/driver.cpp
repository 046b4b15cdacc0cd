// The driver's calls: those by which Kokkos finds a stream's GPU, and those that make slices.

#include <string_view>

#include "rig.hpp"

using namespace pk::rig;

namespace {

/// The one real context stands for that of the stream which this thread last asked about.
thread_local int gpu_of_context = 0;

bool is_in_program(const void* address) {
  Dl_info symbol{};
  void* library = nullptr;
  void* program = nullptr;
  dladdr1(address, &symbol, &library, RTLD_DL_LINKMAP);
  dlinfo(POLYKOS_REAL(dlopen)(nullptr, RTLD_LAZY), RTLD_DI_LINKMAP, &program);
  return library == program;
}

const char* own_file() {
  Dl_info symbol{};
  dladdr(reinterpret_cast<const void*>(&own_file), &symbol);
  return symbol.dli_fname;
}

}  // namespace

// Polykos opens the driver by name, which would pass this library by. It gets this library instead,
// and the rest of the driver through it. The real call is a jump, so it sees the caller's RUNPATH.
void* dlopen(const char* file, int flags) noexcept {
  const bool wants_driver = file != nullptr && std::string_view(file) == "libcuda.so.1" &&
                            is_in_program(__builtin_return_address(0));
  return POLYKOS_REAL(dlopen)(wants_driver ? own_file() : file, flags);
}

CUresult cuStreamGetCtx(CUstream stream, CUcontext* context) {
  gpu_of_context = tags<cudaStream_t>().gpu_of(stream);
  return POLYKOS_REAL(cuStreamGetCtx)(stream, context);
}

CUresult cuCtxPushCurrent(CUcontext context) {
  current_gpu() = gpu_of_context;
  return POLYKOS_REAL(cuCtxPushCurrent)(context);
}

CUresult cuCtxGetDevice(CUdevice* device) {
  *device = current_gpu();
  return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice* device, int gpu) {
  *device = gpu;
  return is_visible(gpu) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned* flags, int* is_active) {
  if (!is_visible(device)) return CUDA_ERROR_INVALID_DEVICE;
  *flags = 0;
  *is_active = is_open(device) ? 1 : 0;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetDevResource(CUdevice /*device*/, CUdevResource* whole, CUdevResourceType type) {
  return POLYKOS_REAL(cuDeviceGetDevResource)(0, whole, type);
}

CUresult cuGreenCtxCreate(CUgreenCtx* slice, CUdevResourceDesc set, CUdevice device,
                          unsigned flags) {
  const CUresult status = POLYKOS_REAL(cuGreenCtxCreate)(slice, set, 0, flags);
  if (status == CUDA_SUCCESS) tags<CUgreenCtx>().add(*slice, device);
  return status;
}

CUresult cuGreenCtxStreamCreate(CUstream* stream, CUgreenCtx slice, unsigned flags, int priority) {
  const CUresult status = POLYKOS_REAL(cuGreenCtxStreamCreate)(stream, slice, flags, priority);
  if (status == CUDA_SUCCESS) tags<cudaStream_t>().add(*stream, tags<CUgreenCtx>().gpu_of(slice));
  return status;
}
