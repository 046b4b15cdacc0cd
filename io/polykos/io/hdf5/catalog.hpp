#pragma once

#include <string>

#include <polykos/io/hdf5/dataset.hpp>
#include <polykos/io/location.hpp>

// Opens datasets by name. Call under the lock.
namespace pk::io::detail {

/// Why the object cannot be opened, to follow its name: the first step of the way there that fails.
std::string explain_unreachable(hid_t file, const std::string& name);

/// Opens the last part of the name in its open group, as plain numbers. Its errors list nothing, so
/// they take no longer in a large file.
Dataset open_numeric_member(hid_t group, const Location& location);

}  // namespace pk::io::detail
