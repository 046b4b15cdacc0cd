#pragma once

#include <chrono>
#include <vector>

#include <polykos/diagnose/machine.hpp>

// Looks at the machine that this process runs on.
namespace pk::diagnose {

/// The GPUs that CUDA shows, without starting Kokkos. Empty in a host build. A CUDA build throws
/// DeviceError if there is none.
std::vector<DeviceInfo> visible_gpus();

/// The GPU of each device that `options` ask for; by default one device for each GPU that they
/// name. The variables that shape a run, such as POLYKOS_DEVICES, have no say. Throws UsageError
/// for a name that is not among the `visible` ones, of which there must be one if none is named.
std::vector<DeviceInfo> whole_gpus(GroupOptions options, const std::vector<DeviceInfo>& visible);

/// What can be learnt of the host and of those GPUs without running anything. Call it before this
/// process opens a GPU, or that counts as load.
Machine survey_machine(const GroupOptions& options);

/// Adds bandwidths, launch rates and links. No measurement starts after `deadline`. If it throws,
/// `machine` keeps what was measured so far.
void measure_machine(Machine& machine, std::chrono::steady_clock::time_point deadline);

}  // namespace pk::diagnose
