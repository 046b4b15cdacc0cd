#pragma once

#include <polykos/io/reader.hpp>
#include <polykos/io/sparse.hpp>

#include "command/common/report.hpp"

namespace pk::command {

/// `shape`, `dtype`, and the `sum`, `min` and `max` of the values that are not NaN, which count as
/// `missing`. It reads a slab at a time.
Report summary_of(const io::Reader& source, const std::string& dtype);

/// The same for the stored entries, and `nnz`.
Report summary_of(const io::CsrMatrix& matrix);

}  // namespace pk::command
