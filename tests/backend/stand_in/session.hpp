#pragma once

#include <memory>

#include <polykos/backend/detail/space.hpp>

#include "machine.hpp"

namespace pk::stand_in {

/// Stands in for Kokkos. Like it, its spaces leave their own GPU current and ignore launch errors.
std::shared_ptr<detail::Session> make_session();

/// For spaces of that session.
const Stream& stream_of(const detail::Space& space);
void launch(const detail::Space& space, Kernel kernel);

}  // namespace pk::stand_in
