#pragma once

#include <map>

#include <polykos/io/table/rows.hpp>

namespace pk::io::detail {

/// A table's form. `polykos inspect --help` states the rules that find it.
struct Layout {
  /// A row's cells in the columns of numbers or figures, which tell data from names and notes.
  struct Evidence {
    int alike = 0;    ///< They hold what their column holds.
    int missing = 0;  ///< Marked as such, among numbers.
    int figures = 0;  ///< Among numbers.
    int words = 0;
    int names = 0;  ///< The words, and figures such as 10Y.
    bool starts_with_word = false;
  };

  Syntax syntax;
  std::vector<Content> columns;  ///< What most of each column's cells hold.
  std::size_t used_width = 0;    ///< The columns up to the last that holds anything.
  bool has_fractions = false;    ///< At least half of the numbers are more than digits.
  bool has_row_labels = false;   ///< Text, dates, or a first column that counts up by one.
  bool keeps_empty_rows = false;
  std::vector<Row> headers;  ///< Often one, but more with units or groups.
  std::optional<Row> title;  ///< Where there is no header: the row above the data.
  Position data;
  std::size_t end = 0;  ///< Of the data.
  /// The readings taken where another was plausible, each with the first line that raised it.
  std::map<std::string, Index> doubts;

  /// Whether the row has a cell for each column, and no others.
  bool fits(const Row& row) const {
    return row.cells.size() >= used_width && row.used_width() <= columns.size();
  }
  Evidence weigh(const Row& row) const;
};

inline constexpr auto passed_empty_row = "this empty row was passed over; write NA if it is data";

/// Bare rows such as "1,5" are refused, unless an option or `expects_columns` says how they split.
Layout find_layout(const TableText& table, const ReadOptions& options, bool expects_columns);

/// Sets `headers` and `data` from the text before `end`. False if no row there is one of data.
bool find_header(const TableText& table, std::optional<Header> given, std::size_t end,
                 Layout& layout);

/// Sets `end`. Throws InputError for a row with too few or too many cells.
void find_body(const TableText& table, Layout& layout);

}  // namespace pk::io::detail
