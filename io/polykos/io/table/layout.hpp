#pragma once

#include <optional>
#include <vector>

#include <polykos/io/table/rows.hpp>

namespace pk::io::detail {

/// How a table is laid out, as its first rows show it.
struct Layout {
  /// What most of a column's cells hold. `values` are such things as dates.
  enum class Content { words, values, numbers };

  /// How well a row's cells agree with the columns that do not hold words.
  struct Evidence {
    int numbers = 0;  ///< In columns of numbers.
    int values = 0;   ///< In columns of values.
    int damaged = 0;  ///< Values such as 1.2.3, in columns of numbers.
    int missing = 0;  ///< Marked as such, in columns of numbers.
    int words = 0;
  };

  Separator separator = Separator::none;
  std::vector<Content> columns;
  /// The columns up to the last that holds anything.
  std::size_t used_width = 0;
  /// The rows of names above the data: often one, but more with units or groups.
  std::vector<Row> headers;
  /// Where there is no header: the row above the data, which may have been meant as one.
  std::optional<Row> title;
  Position first_row;

  /// Whether the row has a cell for each column, and no others.
  bool fits(const Row& row) const {
    return row.cells.size() >= used_width && row.used_width() <= columns.size();
  }
  Evidence weigh(const Row& row) const;
  /// Whether it has a word where the other rows start with a number or a date.
  bool starts_with_word(const Row& row) const;
};

/// The layout with one separator, and how much speaks for it.
struct Trial {
  Layout layout;
  Index data_rows = 0;
  Index numeric_bytes = 0;
};

Trial try_separator(const TableText& table, Separator separator);

/// Throws InputError if there are no rows of numbers. Bare rows such as "1,5" may be one column or
/// two, and are refused unless the caller `expects_columns`.
Layout find_layout(const TableText& table, bool expects_columns);

}  // namespace pk::io::detail
