#pragma once

#include <functional>
#include <memory>
#include <string>
#include <utility>

#include <polykos/runtime/runtime.hpp>

#include "baselines/common/rival.hpp"
#include "harness/comparison.hpp"

namespace pk::bench {

/// Devices on the first GPU, which is the one that the rivals use.
Group devices(GroupOptions options = {.devices = 1});

inline Group slices(int count, int sms, Route route = Route::automatic) {
  return devices({.devices = count, .slice_sms = {sms}, .route = route});
}

/// Queues `work` so many times, then waits for the group.
inline Side our_side(const Group& group, int calls, std::function<void()> work) {
  return {"polykos", [group, calls, work = std::move(work)] {
            for (int call = 0; call < calls; ++call) work();
            group.fence();
          }};
}

inline Side rival_side(std::string name, const std::shared_ptr<Rival>& rival, int calls) {
  return {std::move(name), [rival, calls] { rival->run(calls); }};
}

inline Side only_reported(Side side) {
  side.report_only = true;
  return side;
}

}  // namespace pk::bench
