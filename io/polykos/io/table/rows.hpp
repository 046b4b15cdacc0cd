#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <polykos/support/index.hpp>

namespace pk::io::detail {

inline constexpr std::size_t most_columns = std::size_t{1} << 20;

/// `blanks` is any run of spaces and tabs. With `none`, a line is one cell.
enum class Separator : char { tab = '\t', semicolon = ';', comma = ',', blanks = ' ', none = '\n' };

/// A table's text, in UTF-8 with LF after every line.
struct TableText {
  std::string name;  ///< Of the file, for messages.
  std::string text;

  /// Throws InputError with the file, the line and this cause.
  [[noreturn]] void fail(Index line, std::string_view cause) const;
};

/// Where a row starts.
struct Position {
  std::size_t offset = 0;
  Index line = 1;
};

struct Row {
  Position start;
  /// Without the blanks and quotes around them. A quote inside quotes is still doubled.
  std::vector<std::string_view> cells;
  /// It began with "# " or "% ", which its cells leave out.
  bool is_comment = false;
  bool follows_empty_row = false;

  /// Empty past the row's end.
  std::string_view cell(std::size_t column) const {
    return column < cells.size() ? cells[column] : std::string_view();
  }
  /// Without the empty cells at the end.
  std::size_t used_width() const;
};

/// Splits the text into rows and cells. It passes over empty rows and rules of dashes.
class Rows {
 public:
  Rows(const TableText& table, Separator separator, Position start = {})
      : table_(table), text_(table.text), separator_(separator), next_(start) {}

  /// False at the end of the text.
  bool read(Row& row);

 private:
  bool ends_cell(char character) const;
  void skip_blanks();
  bool take_quoted(Row& row);
  void take_plain(Row& row);
  bool take_row(Row& row);

  const TableText& table_;
  std::string_view text_;
  Separator separator_;
  Position next_;
};

}  // namespace pk::io::detail
