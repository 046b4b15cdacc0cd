#pragma once

// The part of CUDA's driver API that the back end uses.

namespace pk::stand_in {
struct Slice;
struct SmSet;
struct Stream;
}  // namespace pk::stand_in

using CUdevice = int;
using CUdevResourceDesc = pk::stand_in::SmSet*;
using CUgreenCtx = pk::stand_in::Slice*;
using CUstream = pk::stand_in::Stream*;

enum CUresult { CUDA_SUCCESS, CUDA_ERROR_INVALID_VALUE };
enum CUdevResourceType { CU_DEV_RESOURCE_TYPE_SM };

inline constexpr unsigned CU_DEV_SM_RESOURCE_SPLIT_IGNORE_SM_COSCHEDULING = 1;
inline constexpr unsigned CU_GREEN_CTX_DEFAULT_STREAM = 1;
inline constexpr unsigned CU_STREAM_NON_BLOCKING = 1;

struct CUdevResource {
  struct {
    unsigned smCount;
  } sm;
  // CUDA hides these two.
  int gpu;
  unsigned first_sm;
};

CUresult cuGetErrorString(CUresult status, const char** text);
CUresult cuDeviceGet(CUdevice* device, int gpu);
CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned* flags, int* is_active);
CUresult cuDeviceGetDevResource(CUdevice device, CUdevResource* whole, CUdevResourceType type);
CUresult cuDevSmResourceSplitByCount(CUdevResource* parts, unsigned* count,
                                     const CUdevResource* whole, CUdevResource* rest,
                                     unsigned flags, unsigned fewest_sms);
CUresult cuDevResourceGenerateDesc(CUdevResourceDesc* set, CUdevResource* parts, unsigned count);
CUresult cuGreenCtxCreate(CUgreenCtx* slice, CUdevResourceDesc set, CUdevice device,
                          unsigned flags);
CUresult cuGreenCtxDestroy(CUgreenCtx slice);
CUresult cuGreenCtxStreamCreate(CUstream* stream, CUgreenCtx slice, unsigned flags, int priority);
