#pragma once

#include <functional>
#include <optional>
#include <string>

#include <polykos/support/index.hpp>

namespace pk::io {

/// What stands between a table's cells.
enum class Separator : char {
  tab = '\t',       ///< One tab.
  semicolon = ';',  ///< One semicolon.
  comma = ',',      ///< One comma.
  bar = '|',        ///< One vertical bar. It is used only where it is given.
  blanks = ' ',     ///< Any run of spaces and tabs.
  none = '\n',      ///< A line is one cell.
};

/// What stands before a number's decimals. The other of the two may separate its thousands.
enum class DecimalMark {
  point,  ///< As in 1.5.
  comma,  ///< As in 1,5.
};

/// Which of a table's lines name its columns.
struct Header {
  /// How they are found.
  enum class Kind {
    none,       ///< The columns have no names.
    first_row,  ///< The first line that has a cell for each column.
    lines,      ///< From `first_line` to `last_line`.
  };

  Kind kind = Kind::first_row;  ///< How they are found.
  /// For `lines`, counted from 1. The data start right below them.
  Index first_line = 0;
  Index last_line = 0;  ///< The last of them, counted alike.
};

/// How to read a file. What is not given of a text table's form is found from its text.
struct ReadOptions {
  std::optional<Header> header{};        ///< The lines that name the columns.
  std::optional<Separator> separator{};  ///< What stands between cells.
  std::optional<DecimalMark> decimal{};  ///< What stands before decimals.
  /// Is told, in one line, which of two plausible readings was taken. If it is empty, the line goes
  /// to standard error.
  std::function<void(const std::string&)> on_warning{};

  /// Gives the line to `on_warning`, or to standard error.
  void warn(const std::string& message) const;
};

}  // namespace pk::io
