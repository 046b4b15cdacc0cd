#pragma once

#include <cstddef>

namespace pk::detail {

/// The bytes that this process can take without swapping or passing its control group's limit.
std::size_t available_host_memory();

/// Whether the address lies in memory that this process has mapped.
bool is_mapped_address(const void* address);

/// Whether it lies among the constants that the loader filled in, such as tables of virtual
/// functions.
bool is_constant_address(const void* address);

}  // namespace pk::detail
