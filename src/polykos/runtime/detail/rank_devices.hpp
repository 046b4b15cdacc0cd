#pragma once

#include <memory>
#include <string>
#include <vector>

#include <polykos/backend/detail/backend.hpp>
#include <polykos/comm/ranks.hpp>

// Which rank has which devices.
namespace pk::detail {

/// For each rank, which of the GPUs that it sees, named by UUID, are its own. A GPU has one rank,
/// unless a rank would otherwise have none.
std::vector<std::vector<std::size_t>> share_out(const std::vector<std::vector<std::string>>& seen);

/// This rank's part of that. All ranks call it together.
std::vector<DeviceInfo> own_gpus(const Ranks& ranks, const std::vector<DeviceInfo>& seen);

/// A back end with every rank's devices, in the order of the ranks. All ranks call it together.
std::unique_ptr<Backend> spread_over(const Ranks& ranks, std::unique_ptr<Backend> local);

}  // namespace pk::detail
