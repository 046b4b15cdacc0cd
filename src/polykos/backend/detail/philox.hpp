#pragma once

// Random123 would otherwise mark its functions for the device alone.
#if defined(__CUDACC__) && !defined(R123_CUDA_DEVICE)
#define R123_CUDA_DEVICE __host__ __device__
#endif

#include <Random123/philox.h>
