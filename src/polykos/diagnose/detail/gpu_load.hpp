#pragma once

#include <algorithm>
#include <chrono>
#include <vector>

#include <polykos/backend/detail/survey.hpp>

namespace pk::diagnose::detail {

/// The driver's figure covers up to a second, so it may be that of a program that has just ended.
/// A load with no process in sight is therefore read again, after `sleep` has outlasted that.
template <class Read, class Sleep>
std::vector<pk::detail::GpuLoad> settled_loads(const Read& read, const Sleep& sleep) {
  std::vector<pk::detail::GpuLoad> loads = read();
  const auto is_in_doubt = [](const pk::detail::GpuLoad& load) {
    return load.busy_percent > 0 && load.processes.value_or(0) == 0;
  };
  if (std::ranges::none_of(loads, is_in_doubt)) return loads;
  sleep(std::chrono::milliseconds(1200));
  return read();
}

}  // namespace pk::diagnose::detail
