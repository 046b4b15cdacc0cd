#pragma once

#include <filesystem>

namespace pk::io::detail {

/// Throws InputError unless this is a regular file that may be read.
void require_readable_file(const std::filesystem::path& path);

/// Throws InputError, with the way to convert it, if the file has a well-known foreign format.
void refuse_foreign_format(const std::filesystem::path& path);

/// Whether HDF5's signature is at the start of the file, or behind a user block.
bool has_hdf5_signature(const std::filesystem::path& path);

bool has_hdf5_extension(const std::filesystem::path& path);

}  // namespace pk::io::detail
