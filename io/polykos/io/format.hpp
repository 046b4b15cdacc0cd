#pragma once

#include <polykos/io/location.hpp>

namespace pk::io {

enum class Format { hdf5, matrix_market, table };

/// By the file's first bytes, and its extension where those leave doubt. Throws InputError, with
/// the remedy, for a file that cannot be read or has a format that is not supported.
Format format_of(const Location& location);

}  // namespace pk::io
