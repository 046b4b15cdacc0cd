#pragma once

#include <functional>
#include <optional>
#include <string>

#include <polykos/support/index.hpp>

namespace pk::io {

/// What stands between a table's cells. `blanks` is any run of spaces and tabs. With `none`, a line
/// is one cell. `bar` is used only where it is given.
enum class Separator : char {
  tab = '\t',
  semicolon = ';',
  comma = ',',
  bar = '|',
  blanks = ' ',
  none = '\n'
};

/// What stands before a number's decimals. The other of the two may separate its thousands.
enum class DecimalMark { point, comma };

/// Which of a table's lines name its columns.
struct Header {
  /// `first_row` is the first that has a cell for each column.
  enum class Kind { none, first_row, lines };

  Kind kind = Kind::first_row;
  /// For `lines`, counted from 1. The data start right below them.
  Index first_line = 0;
  Index last_line = 0;
};

/// How to read a file. What is not given of a text table's form is found from its text.
struct ReadOptions {
  std::optional<Header> header{};
  std::optional<Separator> separator{};
  std::optional<DecimalMark> decimal{};
  /// Is told, in one line, which of two plausible readings was taken. If it is empty, the line goes
  /// to standard error.
  std::function<void(const std::string&)> on_warning{};

  void warn(const std::string& message) const;
};

}  // namespace pk::io
