#pragma once

#include <polykos/io/location.hpp>

namespace pk::io {

/// The kinds of file that can be read.
enum class Format {
  hdf5,           ///< Also netCDF-4 and the like.
  matrix_market,  ///< A matrix, as text.
  table,          ///< Text in rows and columns, such as CSV.
};

/// By the file's first bytes, and its extension where those leave doubt. Throws InputError, with
/// the remedy, for a file that cannot be read or has a format that is not supported.
Format format_of(const Location& location);

}  // namespace pk::io
