#include <polykos/io/table/rows.hpp>

#include <fmt/format.h>

#include <algorithm>

#include <polykos/io/detail/text.hpp>
#include <polykos/io/text_file.hpp>
#include <polykos/support/error.hpp>
#include <polykos/trace/detail/trace.hpp>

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

}  // namespace

TableText TableText::load(const std::filesystem::path& path) {
  TextFile file(path);
  TableText table{printable(path.native()), {}};
  std::error_code error;
  const auto bytes = static_cast<Index>(std::filesystem::file_size(path, error));
  if (bytes > Index{4} << 30) throw InputError(table.name + " exceeds 4 GiB; use HDF5 instead");
  const pk::detail::IoSpan span("read", path, error ? 0 : bytes);
  while (const auto line = file.next_line()) table.text.append(*line) += '\n';
  if (table.text.empty()) throw InputError(table.name + " is empty; check how it was written");
  return table;
}

std::string TableText::at(Index line, std::string_view message) const {
  return fmt::format("{}, line {}: {}", name, line, message);
}

void TableText::fail(Index line, std::string_view cause) const {
  throw InputError(at(line, cause));
}

std::string Row::name(std::size_t column) const {
  std::string text(cell(column));
  for (auto at = text.find("\"\""); at != nowhere; at = text.find("\"\"", at + 1))
    text.erase(at, 1);
  return text;
}

std::size_t Row::used_width() const {
  std::size_t width = cells.size();
  while (width > 0 && cells[width - 1].empty()) --width;
  return width;
}

bool has_word(const Row& row) {
  return std::ranges::count(row.cells, Content::word, content_of) > 0;
}

bool Rows::ends_cell(char character) const {
  return character == '\n' || character == static_cast<char>(syntax_.separator) ||
         (syntax_.separator == Separator::blanks && character == '\t');
}

void Rows::skip_blanks() {
  while (text_[next_.offset] == ' ' ||
         (text_[next_.offset] == '\t' && syntax_.separator != Separator::tab)) {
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

std::string_view Rows::plain_cell() const {
  std::size_t end = next_.offset;
  while (!ends_cell(text_[end])) ++end;
  return text_.substr(next_.offset, end - next_.offset);
}

// At the start of a cell. Spreadsheets write #N/A and #DIV/0! for values.
bool Rows::starts_comment() const {
  if (text_[next_.offset] != '#') return false;
  if (text_[next_.offset + 1] == ' ' || text_[next_.offset + 1] == '\n') return true;
  return !syntax_.has_hash_labels && content_of(trimmed(plain_cell())) == Content::word;
}

// Among words a # is text, as in "Apt #3" or "# of items". After a number it starts a comment,
// though not in the 1.#INF that Windows prints.
void Rows::take_plain(Row& row) {
  std::string_view cell = plain_cell();
  next_.offset += cell.size();
  if (const std::size_t hash = cell.find('#'); hash != nowhere && row.kind == Row::Kind::cells) {
    const auto before = trimmed(hash == 0 ? row.cell(row.cells.size() - 1) : cell.substr(0, hash));
    const bool is_text = hash == 0 ? !cell.starts_with("# ")
                                   : cell[hash - 1] == '.' || is_whole(cell.substr(hash + 1, 1));
    const Content content = before.empty() || is_text ? Content::word : content_of(before);
    if (content == Content::number || content == Content::missing) {
      cell = cell.substr(0, hash);
      next_.offset = text_.find('\n', next_.offset);
    }
  }
  row.cells.push_back(trimmed(cell));
  row.is_quoted = false;
}

bool Rows::read(Row& row) {
  if (next_.offset >= text_.size()) return false;
  row.start = next_;
  row.line = text_.substr(next_.offset, text_.find('\n', next_.offset) - next_.offset);
  row.cells.clear();
  row.is_quoted = true;
  skip_blanks();
  const bool is_comment = starts_comment() || text_.substr(next_.offset).starts_with("% ");
  row.kind = is_comment ? Row::Kind::comment : Row::Kind::cells;
  if (is_comment) ++next_.offset;
  for (;; ++next_.offset) {
    skip_blanks();
    if (syntax_.separator == Separator::blanks) {
      if (!is_comment && starts_comment()) next_.offset = text_.find('\n', next_.offset);
      if (text_[next_.offset] == '\n') break;
    }
    if (row.cells.size() == most_columns) {
      table_.fail(row.start.line, "there are more than 1048576 columns; use HDF5 instead");
    }
    if (is_comment || !take_quoted(row)) take_plain(row);
    if (text_[next_.offset] == '\n') break;
  }
  row.next = next_ = {next_.offset + 1, next_.line + 1};
  const bool has_rule = row.line.find("---") != nowhere || row.line.find("===") != nowhere;
  if (has_rule && row.line.find_first_not_of("-= \t") == nowhere) row.cells.clear();
  // A lone "" is how a table of one column shows an empty cell.
  if (!is_comment && row.used_width() == 0 && row.line != "\"\"") row.kind = Row::Kind::empty;
  return true;
}

}  // namespace pk::io::detail
