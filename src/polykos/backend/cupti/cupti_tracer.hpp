#pragma once

#include <memory>

#include <polykos/trace/detail/tracer.hpp>

namespace pk::detail::cupti {

/// Records this process's CUDA work until it is closed or destroyed. There can be one at a time.
/// `has_started` is false while CUDA is still starting. Throws WriteError or DeviceError.
std::shared_ptr<Tracer> open_tracer(const TraceTarget& target, bool has_started);

}  // namespace pk::detail::cupti
