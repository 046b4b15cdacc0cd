#pragma once

#include <filesystem>
#include <polykos/io/hdf5/hdf5.hpp>

namespace pk::io::detail {

/// Opens an HDF5 file read-only, or throws an InputError with the cause and the remedy.
Handle open_input_file(const std::filesystem::path& path);

}  // namespace pk::io::detail
