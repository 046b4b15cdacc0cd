#pragma once

#include <string>
#include <vector>

namespace pk::stand_in {

/// The names of this thread's NVTX ranges so far, and how many are open.
inline thread_local std::vector<std::string> nvtx_names;
inline thread_local int nvtx_depth = 0;

}  // namespace pk::stand_in

inline int nvtxRangePushA(const char* name) {
  pk::stand_in::nvtx_names.emplace_back(name);
  return pk::stand_in::nvtx_depth++;
}

inline int nvtxRangePop() { return --pk::stand_in::nvtx_depth; }
