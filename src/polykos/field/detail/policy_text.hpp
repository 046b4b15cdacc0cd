#pragma once

#include <string>
#include <typeinfo>

#include <polykos/support/index.hpp>

namespace pk::detail {

/// Throws UsageError for a negative index.
Interval checked_indices(Index begin, Index end);
/// The label of a kernel that has none, as in Kokkos.
const std::string& name_of_type(const std::type_info& type);

}  // namespace pk::detail
