#pragma once

#include <memory>
#include <vector>

#include <polykos/backend/detail/backend.hpp>

namespace pk::detail {

/// A back end with the devices of all ranks, of which those from `first_local` on are `local`'s.
/// The others take no work. Their device memory is only an address, and their pinned memory is
/// this process's own.
std::unique_ptr<Backend> make_spread_backend(std::unique_ptr<Backend> local,
                                             std::vector<DeviceInfo> all, int first_local);

}  // namespace pk::detail
