#pragma once

#include <nvtx3/nvToolsExt.h>

namespace pk::detail::cuda {

/// Names this thread's CUDA calls for Nsight. With no tool attached, it costs two null checks.
class NvtxRange {
 public:
  explicit NvtxRange(const char* name) { nvtxRangePushA(name); }
  ~NvtxRange() { nvtxRangePop(); }
  NvtxRange(const NvtxRange&) = delete;
  NvtxRange& operator=(const NvtxRange&) = delete;
};

}  // namespace pk::detail::cuda
