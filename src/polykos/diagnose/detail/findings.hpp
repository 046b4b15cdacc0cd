#pragma once

#include <string>
#include <string_view>

#include <polykos/diagnose/detail/time_breakdown.hpp>

namespace pk::diagnose::detail {

struct Remedy {
  std::string_view name;
  std::string_view in_words;  ///< Follows "is lost to".
  std::string_view in_cuda;
  std::string_view in_polykos;
};

const Remedy& remedy_for(Cause cause);

/// The finding without its seconds and share. The breakdown must have charged the cause, unless
/// that is start-up.
Finding describe(Cause cause, const Run& run, const Phases& phases, const TimeBreakdown& breakdown);

Step typical_step(const Run& run, const Phases& phases);

}  // namespace pk::diagnose::detail
