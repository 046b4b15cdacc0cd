#include <fmt/format.h>

#include <algorithm>
#include <span>

#include <polykos/io/table/layout.hpp>

// Tells the header from the titles above it and the data below.
namespace pk::io::detail {
namespace {

// A spreadsheet pads a title with empty cells.
bool is_padded(const Layout& layout, const Row& row) {
  return layout.used_width > 1 && row.used_width() == 1;
}

// R leaves out the name above its row names.
bool lacks_corner(const Layout& layout, const Row& row) {
  return row.cells.size() + 1 == layout.used_width;
}

void adopt(Row header, Layout& layout) {
  if (lacks_corner(layout, header)) header.cells.insert(header.cells.begin(), "");
  if (header.kind == Row::Kind::comment && header.cells[0].empty()) header.cells[0] = "#";
  layout.data = header.next;
  layout.headers.push_back(std::move(header));
}

// The last rows of names. What follows is data, so that a faulty first row is reported, not lost.
void adopt_names(std::span<const Row> rows, Layout& layout) {
  const auto is_names = [&](const Row& row) {
    const Layout::Evidence cells = layout.weigh(row);
    return layout.fits(row) && cells.alike == 0 && cells.names > 0;
  };
  while (!rows.empty() && !is_names(rows.back())) rows = rows.first(rows.size() - 1);
  std::size_t first = rows.size();
  while (first > 0 && is_names(rows[first - 1])) --first;
  while (first < rows.size() && is_padded(layout, rows[first])) ++first;
  for (const Row& row : rows.subspan(first)) adopt(row, layout);
}

enum class Verdict { data, perhaps_names, likely_names, names };

// For a first row that has numbers where the next has them.
Verdict judge(const Layout& layout, const Row& row, const Row& next) {
  const bool has_corner = row.cell(0).empty() && !next.cell(0).empty();
  int numbers = 0;
  bool counts = true;  // as pandas does: 0, 1, 2
  bool years = true;
  bool wholes = true;
  for (std::size_t column = has_corner ? 1 : 0; column < layout.used_width; ++column) {
    const std::string_view cell = row.cell(column);
    if (layout.columns[column] != Content::number || content_of(cell) == Content::word) continue;
    ++numbers;
    counts &= cell == std::to_string(column - (has_corner ? 1 : 0));
    wholes &= is_whole(cell);
    years &= wholes && cell.size() == 4 && cell >= "1800" && cell <= "2200";
  }
  if (numbers == 0 || next.kind != Row::Kind::cells) return Verdict::data;
  if ((row.is_quoted && !next.is_quoted) || (has_corner && counts)) return Verdict::names;
  if ((has_corner && layout.columns[0] != Content::number) ||
      (layout.has_fractions && (counts ? numbers > 2 : years && layout.used_width > 1))) {
    return Verdict::likely_names;
  }
  const bool may_be_names = counts || years || has_corner || has_word(row) ||
                            (wholes && numbers > 1 && layout.has_fractions);
  return may_be_names ? Verdict::perhaps_names : Verdict::data;
}

}  // namespace

bool find_header(const TableText& table, std::optional<Header> given, std::size_t end,
                 Layout& layout) {
  const auto doubt = [&](const Row& row, std::string_view taken, const std::string& way_out) {
    layout.doubts.push_back(
        table.at(row.start.line,
                 fmt::format("this could be names or data, and was {}; {}", taken, way_out)));
  };
  const std::string yes_or_no = "say '--header yes' or '--header no'";
  Rows rows(table, layout.syntax);
  Row first;
  if (given && given->kind == Header::Kind::lines) {
    while (rows.read(first) && first.start.line <= given->last_line) {
      if (first.start.line < given->first_line || first.kind == Row::Kind::empty) continue;
      if (layout.fits(first) || lacks_corner(layout, first)) adopt(first, layout);
    }
    return !layout.headers.empty();
  }
  const bool has_none = given && given->kind == Header::Kind::none;
  std::vector<Row> above;
  std::vector<Row> comments;
  while (true) {
    if (!rows.read(first) || first.start.offset >= end) return false;
    if (first.kind == Row::Kind::empty) continue;
    const Layout::Evidence cells = layout.weigh(first);
    const bool has_values = cells.alike > 0 || (cells.missing > 0 && cells.words == 0);
    const bool is_data =
        (has_values && !cells.starts_with_word) || (has_none && !is_padded(layout, first));
    if (first.kind == Row::Kind::cells && layout.fits(first) && is_data) break;
    (first.kind == Row::Kind::cells ? above : comments).push_back(first);
  }
  Row second;
  while (rows.read(second) && second.kind != Row::Kind::cells) continue;

  adopt_names(above, layout);
  if (!layout.headers.empty()) return true;
  if (const Row last = above.empty() ? Row() : above.back();
      layout.fits(last)
          ? !is_padded(layout, last) &&
                (given ||
                 (has_word(last) && last.cell(0).find_first_of("0123456789") == std::string::npos))
          : lacks_corner(layout, last) && last.is_quoted && first.line[0] == '"') {
    adopt(last, layout);
    if (!given && !last.is_quoted) doubt(last, "read as the header", yes_or_no);
    return true;
  }
  const Verdict verdict = has_none ? Verdict::data : judge(layout, first, second);
  if (!has_none && verdict < (given ? Verdict::perhaps_names : Verdict::names))
    adopt_names(comments, layout);
  if (layout.headers.empty() && !has_none) {
    const bool is_header = given || verdict >= Verdict::likely_names;
    if (is_header) adopt(first, layout);
    if (!given && verdict != Verdict::data && verdict != Verdict::names) {
      doubt(first, is_header ? "read as the header" : "read as data", yes_or_no);
    }
    if (is_header) return true;
  }
  // A title has a word, and does not fill the columns. Any other row is data, and will be reported.
  for (; !above.empty(); above.pop_back()) {
    const Row& row = above.back();
    if (has_word(row) && (!layout.fits(row) || is_padded(layout, row))) break;
    first = row;
  }
  layout.data = first.start;
  if (above.empty()) return true;
  const Row& title = layout.title.emplace(above.back());
  if (content_of(title.cell(0)) == Content::number || (layout.fits(title) && has_word(first)) ||
      (lacks_corner(layout, title) && first.cell(0) == "1" && second.cell(0) == "2")) {
    doubt(title, "passed over as a title",
          fmt::format("say '--header {}', correct it, or start it with '# '", title.start.line));
  }
  return true;
}

}  // namespace pk::io::detail
