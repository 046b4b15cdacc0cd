// The driver's functions that this back end and Kokkos call, each fetched at its first use. A
// program that took them from libcuda.so.1 could not even start on a machine with no driver.

#include <cuda.h>

#include <type_traits>

#include <polykos/support/shared_library.hpp>

namespace {

// The name is the caller's `__func__`, which has any suffix that cuda.h adds, such as _v2.
template <auto function, class... Arguments>
CUresult call_driver(const char* name, Arguments... arguments) {
  static const auto found =
      pk::SharedLibrary("libcuda.so.1").find<std::remove_pointer_t<decltype(function)>>(name);
  return found != nullptr ? found(arguments...) : CUDA_ERROR_NOT_FOUND;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
CUresult cuGetErrorString(CUresult status, const char** text) {
  return call_driver<cuGetErrorString>(__func__, status, text);
}

CUresult cuDeviceGet(CUdevice* device, int gpu) {
  return call_driver<cuDeviceGet>(__func__, device, gpu);
}

CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned* flags, int* is_active) {
  return call_driver<cuDevicePrimaryCtxGetState>(__func__, device, flags, is_active);
}

CUresult cuDeviceGetDevResource(CUdevice device, CUdevResource* whole, CUdevResourceType type) {
  return call_driver<cuDeviceGetDevResource>(__func__, device, whole, type);
}

CUresult cuDevSmResourceSplitByCount(CUdevResource* parts, unsigned* count,
                                     const CUdevResource* whole, CUdevResource* rest,
                                     unsigned flags, unsigned fewest_sms) {
  return call_driver<cuDevSmResourceSplitByCount>(__func__, parts, count, whole, rest, flags,
                                                  fewest_sms);
}

CUresult cuDevResourceGenerateDesc(CUdevResourceDesc* set, CUdevResource* parts, unsigned count) {
  return call_driver<cuDevResourceGenerateDesc>(__func__, set, parts, count);
}

CUresult cuGreenCtxCreate(CUgreenCtx* slice, CUdevResourceDesc set, CUdevice device,
                          unsigned flags) {
  return call_driver<cuGreenCtxCreate>(__func__, slice, set, device, flags);
}

CUresult cuGreenCtxDestroy(CUgreenCtx slice) {
  return call_driver<cuGreenCtxDestroy>(__func__, slice);
}

CUresult cuGreenCtxStreamCreate(CUstream* stream, CUgreenCtx slice, unsigned flags, int priority) {
  return call_driver<cuGreenCtxStreamCreate>(__func__, stream, slice, flags, priority);
}

CUresult cuLaunchKernelEx(const CUlaunchConfig* shape, CUfunction kernel, void** arguments,
                          void** extra) {
  return call_driver<cuLaunchKernelEx>(__func__, shape, kernel, arguments, extra);
}

// Kokkos calls these three to find the GPU of a stream.
CUresult cuStreamGetCtx(CUstream stream, CUcontext* context) {
  return call_driver<cuStreamGetCtx>(__func__, stream, context);
}

CUresult cuCtxPushCurrent(CUcontext context) {
  return call_driver<cuCtxPushCurrent>(__func__, context);
}

CUresult cuCtxGetDevice(CUdevice* device) { return call_driver<cuCtxGetDevice>(__func__, device); }
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
