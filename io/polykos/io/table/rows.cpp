#include <polykos/io/table/rows.hpp>

#include <fmt/format.h>

#include <algorithm>

#include <polykos/support/error.hpp>

namespace pk::io::detail {
namespace {

constexpr std::size_t nowhere = std::string_view::npos;

std::string_view trimmed(std::string_view cell) {
  for (std::size_t before = nowhere; cell.size() != before;) {
    before = cell.size();
    for (const std::string_view blank : {" ", "\t", "\xC2\xA0"}) {
      if (cell.starts_with(blank)) cell.remove_prefix(blank.size());
      if (cell.ends_with(blank)) cell.remove_suffix(blank.size());
    }
  }
  return cell;
}

bool is_rule(std::string_view line) {
  return line.find_first_not_of("-= \t") == nowhere &&
         (line.find("---") != nowhere || line.find("===") != nowhere);
}

}  // namespace

void TableText::fail(Index line, std::string_view cause) const {
  throw InputError(fmt::format("{}, line {}: {}", name, line, cause));
}

std::size_t Row::used_width() const {
  std::size_t width = cells.size();
  while (width > 0 && cells[width - 1].empty()) --width;
  return width;
}

bool Rows::ends_cell(char character) const {
  return character == '\n' || character == static_cast<char>(separator_) ||
         (separator_ == Separator::blanks && character == '\t');
}

void Rows::skip_blanks() {
  while (text_[next_.offset] == ' ' ||
         (text_[next_.offset] == '\t' && separator_ != Separator::tab)) {
    ++next_.offset;
  }
}

// A quote that does not enclose a whole cell is text, as in 5" or "Best" prices.
bool Rows::take_quoted(Row& row) {
  if (text_[next_.offset] != '"') return false;
  const std::size_t begin = next_.offset + 1;
  std::size_t end = text_.find('"', begin);
  while (end != nowhere && text_[end + 1] == '"') end = text_.find('"', end + 2);
  if (end == nowhere) return false;
  std::size_t after = end + 1;
  while (!ends_cell(text_[after]) && text_[after] == ' ') ++after;
  if (!ends_cell(text_[after])) return false;
  const std::string_view cell = text_.substr(begin, end - begin);
  row.cells.push_back(trimmed(cell));
  next_ = {after, next_.line + std::ranges::count(cell, '\n')};
  return true;
}

void Rows::take_plain(Row& row) {
  const std::size_t begin = next_.offset;
  while (!ends_cell(text_[next_.offset])) ++next_.offset;
  row.cells.push_back(trimmed(text_.substr(begin, next_.offset - begin)));
}

// False for a row with nothing in it. A lone "" is how a table of one column shows an empty cell.
bool Rows::take_row(Row& row) {
  row.start = next_;
  row.cells.clear();
  skip_blanks();
  const std::string_view line =
      text_.substr(next_.offset, text_.find('\n', next_.offset) - next_.offset);
  row.is_comment = line.starts_with("# ") || line.starts_with("% ") || line == "#";
  if (row.is_comment) ++next_.offset;
  for (;; ++next_.offset) {
    skip_blanks();
    if (separator_ == Separator::blanks && text_[next_.offset] == '\n') break;
    if (row.cells.size() == most_columns) {
      table_.fail(row.start.line,
                  fmt::format("there are more than {} columns; store the data in HDF5 instead",
                              most_columns));
    }
    if (row.is_comment || !take_quoted(row)) take_plain(row);
    if (text_[next_.offset] == '\n') break;
  }
  next_ = {next_.offset + 1, next_.line + 1};
  return (row.used_width() > 0 && !is_rule(line)) || line == "\"\"";
}

bool Rows::read(Row& row) {
  row.follows_empty_row = false;
  while (next_.offset < text_.size()) {
    if (take_row(row)) return true;
    row.follows_empty_row = true;
  }
  return false;
}

}  // namespace pk::io::detail
