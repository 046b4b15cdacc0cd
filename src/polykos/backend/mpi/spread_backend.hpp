#pragma once

#include <memory>

#include <polykos/backend/detail/backend.hpp>

namespace pk::detail {

/// Numbers `local`'s devices from `first_local` on, among those of other ranks. The others take no
/// work. Their device memory is only an address, and their pinned memory is this process's own.
std::unique_ptr<Backend> make_spread_backend(std::unique_ptr<Backend> local, int rank,
                                             int first_local);

}  // namespace pk::detail
