// Errors, the current device and peer access.

#include "machine.hpp"

using namespace pk::stand_in;

cudaError_t cudaGetLastError() { return std::exchange(machine().last_error, cudaSuccess); }

const char* cudaGetErrorString(cudaError_t status) {
  switch (status) {
    case cudaErrorNoDevice:
      return "the stand-in has no GPU";
    case cudaErrorNotSupported:
      return "the stand-in does not support this";
    default:
      return "the stand-in refused the call";
  }
}

cudaError_t cudaGetDeviceCount(int* count) {
  *count = machine().faults.no_gpu ? 0 : gpu_count;
  return *count == 0 ? machine().fail(cudaErrorNoDevice) : cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int gpu) {
  *properties = {"Stand-in", {}, sms_per_gpu};
  for (int byte = 0; byte < 16; ++byte) {
    properties->uuid.bytes[byte] = static_cast<char>(byte == 0 ? 0xa0 + gpu : byte);
  }
  return cudaSuccess;
}

cudaError_t cudaGetDevice(int* gpu) {
  *gpu = machine().current;
  return cudaSuccess;
}

cudaError_t cudaSetDevice(int gpu) {
  if (gpu < 0 || gpu >= gpu_count) return machine().refuse("a GPU that does not exist");
  machine().current = gpu;
  machine().gpus[gpu].has_context = true;
  return cudaSuccess;
}

CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned* flags, int* is_active) {
  *flags = 0;
  *is_active = machine().gpus[device].has_context ? 1 : 0;
  return CUDA_SUCCESS;
}

cudaError_t cudaDeviceSynchronize() {
  Machine& m = machine();
  if (const auto status = m.require_no_capture("a host wait")) return status;
  for (const Stream& stream : m.streams) {
    if (stream.gpu == m.current) m.schedule.finish(stream.last);
  }
  m.gpus[m.current].is_default_stream_busy = false;
  return m.status_of(m.current);
}

cudaError_t cudaDeviceCanAccessPeer(int* offered, int gpu, int peer) {
  *offered = gpu != peer && !machine().faults.absent_links.contains({gpu, peer}) ? 1 : 0;
  return cudaSuccess;
}

cudaError_t cudaDeviceEnablePeerAccess(int peer, unsigned /*flags*/) {
  Machine& m = machine();
  int offered = 0;
  cudaDeviceCanAccessPeer(&offered, m.current, peer);
  if (offered == 0) return m.refuse("peer access enabled where none is offered");
  const bool is_new = m.gpus[m.current].enabled_peers.insert(peer).second;
  return is_new ? cudaSuccess : m.fail(cudaErrorPeerAccessAlreadyEnabled);
}
