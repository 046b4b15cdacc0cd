#pragma once

#include <utility>
#include <vector>

#include <polykos/array/detail/replicated_state.hpp>
#include <polykos/runtime/detail/call_cache.hpp>

namespace pk::detail {

/// Where a result goes on one device, and perhaps also for the host.
struct Outlet {
  void* device = nullptr;
  void* mirror = nullptr;

  template <class T>
  POLYKOS_FUNCTION void put(const T& value) const {
    *static_cast<T*>(device) = value;
    if (mirror != nullptr) *static_cast<T*>(mirror) = value;
  }
};

/// The scalars that one call writes.
class Results {
 public:
  explicit Results(std::vector<ReplicatedState*> scalars) : scalars_(std::move(scalars)) {}

  /// Outside a step the host is the likely reader, so one device does and the others fetch the
  /// values if they need them.
  bool may_stay_on_first() const;
  /// Sets an outlet for each, and adds them to the kernel's accesses.
  void open(DeviceId device, Outlet* outlets, std::vector<Access>& accesses) const;
  /// Call once the kernels are queued.
  void close(bool are_on_first_only) const;
  CallKey added_to(CallKey key) const;

 private:
  std::vector<ReplicatedState*> scalars_;
};

}  // namespace pk::detail
