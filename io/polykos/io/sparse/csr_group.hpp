#pragma once

#include <array>
#include <string>
#include <vector>

#include <polykos/io/hdf5/hdf5.hpp>
#include <polykos/io/location.hpp>
#include <polykos/support/index.hpp>

// Finds and describes the CSR groups of an open file. Call under the lock.
namespace pk::io::detail {

/// The absolute names of the groups at or below `top` that have `indptr`, or `data` and `indices`.
/// Soft and external links to groups are not followed.
std::vector<std::string> find_csr_groups(hid_t file, const Location& top);

/// The rows and columns in the group's `shape` attribute. Refuses a group whose attributes name
/// another format: CSC has the same datasets, and would be read as the transpose.
std::array<Index, 2> csr_shape(hid_t group, const std::string& name);

}  // namespace pk::io::detail
