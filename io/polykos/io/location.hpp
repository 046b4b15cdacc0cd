#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace pk::io {

/// A dataset in a file.
struct Location {
  std::filesystem::path file;  ///< As it was given.
  std::string dataset;         ///< Starts with a slash; empty if only the file was named.
};

/// Splits `file.h5:/dataset`, `file.h5:dataset` or `file.h5`.
///
/// Paths may hold colons, so a file that exists decides where to split. For one that does not, the
/// split follows the file's extension or precedes a slash. Throws UsageError if no file is named.
Location parse_location(std::string_view text);

}  // namespace pk::io
