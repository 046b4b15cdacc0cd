#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>
#include <dlfcn.h>

#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

// Shows one real GPU as four to a program that preloads this library. README.md has the rules.
namespace pk::rig {

inline constexpr int gpu_count = 4;

/// The function that this library hides. CUDA's headers rename some, hence the two steps.
#define POLYKOS_REAL(function) POLYKOS_REAL_NAMED(function)
#define POLYKOS_REAL_NAMED(function)                                                               \
  ([] {                                                                                            \
    static const auto hidden = reinterpret_cast<decltype(&function)>(dlsym(RTLD_NEXT, #function)); \
    return hidden;                                                                                 \
  }())

/// Ends the process, since a caller may ignore a status, or fall back from it.
[[noreturn]] void refuse(const std::string& mistake);
std::string name_of(int gpu);

/// The GPUs that CUDA_VISIBLE_DEVICES leaves, by their place among the four.
const std::vector<int>& visible_gpus();
bool is_visible(int gpu);
cudaUUID_t uuid_of(int place);

/// This thread's device. Reading it opens no context.
int& current_gpu();
/// Gives the current device a context, as nearly every call does, and returns it.
int open_current_gpu();
bool is_open(int gpu);
bool can_address(int gpu, int owner);

/// Refuses the fault of a kernel that was given memory which its GPU cannot address.
cudaError_t checked(cudaError_t status);

/// The GPU in whose part of the address space this lies. A view's origin may lie before its memory.
std::optional<int> owner_of(const void* address);
/// An address that differs only in its high bits, and faults.
const void* out_of_reach(const void* address);

/// The GPU of each stream, event or green context. Those that cuBLAS makes for itself have none.
template <class Handle>
class Tags {
 public:
  void add(Handle handle, int gpu) {
    const std::lock_guard lock(mutex_);
    gpus_[handle] = gpu;
  }
  void remove(Handle handle) {
    const std::lock_guard lock(mutex_);
    gpus_.erase(handle);
  }
  int gpu_of(Handle handle) const {
    const std::lock_guard lock(mutex_);
    const auto found = gpus_.find(handle);
    return found == gpus_.end() ? current_gpu() : found->second;
  }
  std::vector<Handle> on(int gpu) const {
    const std::lock_guard lock(mutex_);
    std::vector<Handle> handles;
    for (const auto& [handle, its_gpu] : gpus_) {
      if (its_gpu == gpu) handles.push_back(handle);
    }
    return handles;
  }

 private:
  mutable std::mutex mutex_;
  std::map<Handle, int> gpus_;
};

/// Never destroyed, because programs call CUDA from their own static destructors.
template <class T>
T& the() {
  static T& instance = *new T;
  return instance;
}

template <class Handle>
Tags<Handle>& tags() {
  return the<Tags<Handle>>();
}

}  // namespace pk::rig
