#pragma once

#include <filesystem>
#include <vector>

#include <polykos/io/table/cell.hpp>

namespace pk::io::detail {

inline constexpr std::size_t most_columns = std::size_t{1} << 20;

/// A table's text, with LF after every line.
struct TableText {
  std::string name;  ///< Of the file, for messages.
  std::string text;

  static TableText load(const std::filesystem::path& path);
  /// The file, the line and this message.
  std::string at(Index line, std::string_view message) const;
  [[noreturn]] void fail(Index line, std::string_view cause) const;
};

struct Position {
  std::size_t offset = 0;
  Index line = 1;
};

struct Row {
  /// A rule of dashes is `empty` too. A comment's cells are those after its mark.
  enum class Kind { cells, comment, empty };

  Kind kind = Kind::empty;
  Position start;
  Position next;
  std::string_view line;  ///< Its first.
  /// Without the blanks and quotes around them. A quote inside quotes is still doubled.
  std::vector<std::string_view> cells;
  bool is_quoted = false;  ///< Every cell is.

  /// Empty past the row's end.
  std::string_view cell(std::size_t column) const {
    return column < cells.size() ? cells[column] : std::string_view();
  }
  /// The cell as a column's name.
  std::string name(std::size_t column) const;
  /// Without the empty cells at the end.
  std::size_t used_width() const;
};

bool has_word(const Row& row);

struct Syntax {
  Separator separator = Separator::none;
  /// Rows start with labels such as #1, so a comment needs a blank after its #.
  bool has_hash_labels = false;
};

/// Splits the text into rows and cells.
class Rows {
 public:
  Rows(const TableText& table, Syntax syntax, Position start = {})
      : table_(table), text_(table.text), syntax_(syntax), next_(start) {}

  /// False at the end of the text.
  bool read(Row& row);

 private:
  bool ends_cell(char character) const;
  void skip_blanks();
  std::string_view plain_cell() const;
  bool starts_comment() const;
  bool take_quoted(Row& row);
  void take_plain(Row& row);

  const TableText& table_;
  std::string_view text_;
  Syntax syntax_;
  Position next_;
};

}  // namespace pk::io::detail
