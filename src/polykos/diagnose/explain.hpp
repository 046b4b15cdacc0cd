#pragma once

#include <polykos/diagnose/explanation.hpp>
#include <polykos/diagnose/trace.hpp>

namespace pk::diagnose {

/// Says where the time went. Throws InputError if no device did anything.
Explanation explain(Trace trace);

}  // namespace pk::diagnose
