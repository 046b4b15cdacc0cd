#pragma once

#include <vector>

#include <polykos/diagnose/detail/run.hpp>

namespace pk::diagnose::detail {

/// A time in which the work had begun elsewhere, and this kernel had not.
struct LateStart : Span {
  EventId kernel = no_event;
};

struct Phases {
  /// From the first kernel that matters to the end of the last.
  Span core;
  /// No device is busy in these.
  Spans start_up;
  std::vector<LateStart> late_starts;
  bool allocates_in_loop = false;
};

Phases find_phases(const Run& run);

}  // namespace pk::diagnose::detail
