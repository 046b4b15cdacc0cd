#pragma once

#include <polykos/io/table/layout.hpp>

namespace pk::io::detail {

/// Whether a row between the first and the last row of data is to be passed over.
inline bool is_remark(const Layout& layout, const Row& row) {
  return row.is_comment || (!layout.fits(row) && row.cell(0).starts_with('#'));
}

/// The rows of data, without the notes and totals below them. Throws InputError for a row with
/// too few or too many cells, and for a last row that could be either data or a note.
Index count_data_rows(const TableText& table, const Layout& layout);

}  // namespace pk::io::detail
