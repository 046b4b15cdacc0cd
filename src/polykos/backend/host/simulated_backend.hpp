#pragma once

#include <cstdint>
#include <memory>

#include <polykos/backend/detail/backend.hpp>

namespace pk::detail {

/// Devices in host memory. Work is deferred, then run in a seeded random order that respects only
/// the queues and the recorded waits, so a missing wait gives a wrong result reproducibly.
std::unique_ptr<Backend> make_simulated_backend(std::shared_ptr<Session> session, int devices,
                                                SimulatedLinks links, std::uint64_t seed);

/// Runs all that is queued on the devices that this thread used last. Inside such work, it does
/// nothing.
void finish_simulated_work();

}  // namespace pk::detail
