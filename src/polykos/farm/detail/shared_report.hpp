#pragma once

#include <polykos/farm/farm.hpp>

namespace pk::detail {

/// Adds what the other ranks report, and puts the failures in order. All ranks call it together.
void share_report(const Ranks& ranks, FarmReport& report);

}  // namespace pk::detail
