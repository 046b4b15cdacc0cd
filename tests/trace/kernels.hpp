#pragma once

#include <polykos/runtime/group.hpp>

// The tests' kernels, apart from their JSON, which nvcc is slow to compile.
namespace pk::test {

/// Each step exchanges the halo of "u", a double wide, and runs "smooth", then "copy back".
/// Returns the sum of the result.
double smooth(const Group& group, Index steps);
/// Each task uploads 8 bytes, then takes `steps` steps of "first half" and "second half".
void run_farm(const Group& group, Index tasks, Index steps);
/// Sends one item at a time on each device's channel to a batcher named "negate".
void run_batcher(const Group& group, Index items);

}  // namespace pk::test
