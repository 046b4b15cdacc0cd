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

bool is_data(const Layout& layout, const Row& row) {
  const Layout::Evidence cells = layout.weigh(row);
  return row.kind == Row::Kind::cells && layout.fits(row) && !cells.starts_with_word &&
         (cells.alike > 0 || (cells.missing > 0 && cells.words == 0));
}

void adopt(Row header, Layout& layout) {
  if (lacks_corner(layout, header)) header.cells.insert(header.cells.begin(), "");
  if (header.kind == Row::Kind::comment && header.cells[0].empty()) header.cells[0] = "#";
  layout.data = header.next;
  layout.headers.push_back(std::move(header));
}

// The last rows of names. What follows is data, so that a faulty first row is reported, not lost.
bool adopt_names(std::span<const Row> rows, Layout& layout) {
  const auto is_names = [&](const Row& row) {
    const Layout::Evidence cells = layout.weigh(row);
    return layout.fits(row) && cells.alike == 0 && cells.names > 0;
  };
  while (!rows.empty() && !is_names(rows.back())) rows = rows.first(rows.size() - 1);
  std::size_t first = rows.size();
  while (first > 0 && is_names(rows[first - 1])) --first;
  while (first < rows.size() && is_padded(layout, rows[first])) ++first;
  for (const Row& row : rows.subspan(first)) adopt(row, layout);
  return first < rows.size();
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
  if (numbers == 0 || !is_data(layout, next)) return Verdict::data;
  if ((row.is_quoted && !next.is_quoted) || (has_corner && counts)) return Verdict::names;
  if ((has_corner && layout.columns[0] != Content::number) ||
      (layout.has_fractions && (counts ? numbers > 2 : years && layout.used_width > 1))) {
    return Verdict::likely_names;
  }
  const bool may_be_names = counts || years || has_corner || has_word(row) ||
                            (wholes && numbers > 1 && layout.has_fractions);
  return may_be_names ? Verdict::perhaps_names : Verdict::data;
}

// A title has a word, and does not fill the columns. Any other row is data, and will be reported.
void pass_titles(std::vector<Row> above, const Row& first, const Row& second, Layout& layout) {
  layout.data = first.start;
  for (; !above.empty(); above.pop_back()) {
    const Row& row = above.back();
    if (has_word(row) && (!layout.fits(row) || is_padded(layout, row))) break;
    layout.data = row.start;
  }
  if (above.empty()) return;
  const Row& title = layout.title.emplace(above.back());
  if (content_of(title.cell(0)) == Content::number || (layout.fits(title) && has_word(first)) ||
      (lacks_corner(layout, title) && first.cell(0) == "1" && second.cell(0) == "2")) {
    layout.doubts.emplace("this was passed over as a title; if it is the header, say --header " +
                              std::to_string(title.start.line),
                          title.start.line);
  }
}

// Where no row holds only names, the row above the data, the first row or a comment may give them.
// True if a row does.
bool adopt_other(const Row& above, const Row& first, const Row& second,
                 std::span<const Row> comments, bool is_given, Layout& layout) {
  const bool is_label =
      has_word(above) && above.cell(0).find_first_of("0123456789") == std::string::npos;
  const bool is_above =
      layout.fits(above) ? !is_padded(layout, above) && (is_given || is_label)
                         : lacks_corner(layout, above) && above.is_quoted && first.line[0] == '"';
  const Verdict verdict = !is_above         ? judge(layout, first, second)
                          : above.is_quoted ? Verdict::names
                                            : Verdict::likely_names;
  const bool is_sure = verdict >= (is_given ? Verdict::perhaps_names : Verdict::names);
  if (!is_sure && adopt_names(comments, layout)) return false;
  const Row& row = is_above ? above : first;
  const bool is_header = is_given || verdict >= Verdict::likely_names;
  if (!is_sure && !is_given && verdict != Verdict::data) {
    layout.doubts.emplace(std::string("this could be names or data, and was read as ") +
                              (is_header ? "the header" : "data") +
                              "; say '--header yes' or '--header no'",
                          row.start.line);
  }
  if (is_header) adopt(row, layout);
  return is_header;
}

}  // namespace

bool find_header(const TableText& table, std::optional<Header> given, std::size_t end,
                 Layout& layout) {
  Rows rows(table, layout.syntax);
  Row first;
  if (given && given->kind == Header::Kind::lines) {
    while (rows.read(first) && first.start.line <= given->last_line) {
      if (first.start.line < given->first_line || first.kind == Row::Kind::empty) continue;
      if (layout.fits(first) || lacks_corner(layout, first)) adopt(first, layout);
    }
    return !layout.headers.empty();
  }
  std::vector<Row> above;
  std::vector<Row> comments;  // since the last of those
  std::optional<Index> gap;
  while (rows.read(first) && first.start.offset < end && !is_data(layout, first)) {
    if (first.kind == Row::Kind::empty && first.cells.size() > 1) gap = first.start.line;
    if (first.kind == Row::Kind::cells) comments.clear();
    if (first.kind != Row::Kind::empty)
      (first.kind == Row::Kind::cells ? above : comments).push_back(first);
  }
  if (!is_data(layout, first)) return false;
  Row second;
  while (rows.read(second) && second.kind != Row::Kind::cells) continue;
  const Row last = above.empty() ? Row() : above.back();
  if ((!given || given->kind != Header::Kind::none) &&
      (adopt_names(above, layout) ||
       adopt_other(last, first, second, comments, given.has_value(), layout))) {
    return true;
  }
  if (gap && above.empty() && comments.empty()) layout.doubts.emplace(passed_empty_row, *gap);
  pass_titles(layout.headers.empty() ? above : std::vector<Row>(), first, second, layout);
  return true;
}

}  // namespace pk::io::detail
