#pragma once

#include <memory>
#include <vector>

#include <polykos/backend/detail/backend.hpp>

namespace pk::detail {

/// The GPUs that CUDA shows this process. Throws DeviceError if there is none.
std::vector<DeviceInfo> visible_gpus();

/// One device for each entry: a whole GPU, or a slice of `sms` SMs.
std::unique_ptr<Backend> make_cuda_backend(std::shared_ptr<Session> session,
                                           std::vector<DeviceInfo> devices,
                                           Wait wait = Wait::automatic);

}  // namespace pk::detail
