#pragma once

#include <string>
#include <vector>

#include <polykos/io/hdf5/hdf5.hpp>
#include <polykos/io/location.hpp>
#include <polykos/support/index.hpp>

// Finds and describes the sparse matrices of an open file. Call under the lock.
namespace pk::io::detail {

/// The absolute names of the groups at or below `top` that have `indptr`, or `data` and `indices`,
/// or are MATLAB's sparse matrices. Soft and external links to groups are not followed.
std::vector<std::string> find_csr_groups(hid_t file, const Location& top);

/// The format that the group claims, in lower case, such as "csc_matrix"; empty if it claims none.
std::string sparse_label(hid_t group);

struct SparseGroup {
  Index rows = 0;
  Index columns = 0;
  /// CSC, whose arrays are those of the transpose's CSR.
  bool is_by_columns = false;
  /// Its arrays are `jc`, `ir` and `data`. The last two may have spare room, or be left out.
  bool is_from_matlab = false;
};

/// Throws InputError, which calls the group `name`, without a valid shape or for another format.
SparseGroup describe_sparse_group(hid_t group, const std::string& name);

}  // namespace pk::io::detail
