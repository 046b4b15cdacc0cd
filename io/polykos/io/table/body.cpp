#include <fmt/format.h>

#include <algorithm>
#include <array>

#include <polykos/io/detail/text.hpp>
#include <polykos/io/table/layout.hpp>
#include <polykos/io/text_file.hpp>

// Tells the data from the notes below them.
namespace pk::io::detail {
namespace {

enum class Role { data, note, doubtful_note, unknown };

// What the row is, if no data follow it.
Role role_at_end(const Layout& layout, const Row& row, bool is_set_apart) {
  constexpr std::array totals{"total",   "totals", "grand total", "sum",    "mean",
                              "average", "summe",  "gesamt",      "totale", "totaal"};
  const Layout::Evidence cells = layout.weigh(row);
  if (!layout.fits(row)) {
    if (cells.alike + cells.figures > cells.words) return Role::data;
    return content_of(row.cell(0)) == Content::number ? Role::doubtful_note : Role::note;
  }
  std::string_view label = row.cell(row.cell(0).empty() ? 1 : 0);
  if (label.ends_with(':')) label.remove_suffix(1);
  if (std::ranges::count(totals, lower_case(label)) > 0) return Role::doubtful_note;
  if (!cells.starts_with_word) {
    return cells.alike + cells.figures + cells.missing == 0 && is_set_apart ? Role::note
                                                                            : Role::data;
  }
  if (cells.alike > 0 && cells.words <= cells.alike + cells.figures) return Role::unknown;
  return is_set_apart || label.find(' ') != label.npos ? Role::note : Role::doubtful_note;
}

}  // namespace

void find_body(const TableText& table, Layout& layout) {
  // A row that had a label would not be empty.
  layout.keeps_empty_rows = !layout.has_row_labels && layout.used_width > 1 &&
                            layout.syntax.separator != Separator::blanks;
  // All since the last row of data.
  std::optional<Row> misfit;
  std::optional<Row> unknown;
  std::optional<Index> empty;
  std::optional<Index> note;
  std::optional<Index> last_data;  // if it looks like a note
  bool is_set_apart = false;
  Rows rows(table, layout.syntax, layout.data);
  for (Row row; rows.read(row);) {
    const Index line = row.start.line;
    if (row.kind == Row::Kind::empty) {
      const bool is_full = row.cells.size() > 1 || row.line.size() + 1 == layout.columns.size();
      if (!empty && is_full) empty = line;
      is_set_apart = true;
    } else if (row.kind == Row::Kind::comment && layout.fits(row) && !row.line.starts_with("# ") &&
               content_of(row.cell(0)) == Content::word) {
      layout.doubts.emplace("this was passed over as a comment; if it is data, quote it", line);
    }
    if (row.kind != Row::Kind::cells) continue;
    const Role role = role_at_end(layout, row, is_set_apart);
    if (!misfit && !layout.fits(row)) misfit = row;
    if (!unknown && role == Role::unknown) unknown = row;
    if (!note && role == Role::doubtful_note) note = line;
    const bool is_odd = is_set_apart || row.cell(0).find(": ") != std::string::npos;
    is_set_apart = role != Role::data;
    if (is_set_apart) continue;
    if (misfit) {
      table.fail(misfit->start.line,
                 fmt::format("the row has {} cell{} for {} columns; correct it, start it with '# ' "
                             "if it is a note, or name the --separator",
                             misfit->cells.size(), misfit->cells.size() == 1 ? "" : "s",
                             layout.columns.size()));
    }
    constexpr auto kept = "this empty row was read as missing values; delete it if it is a gap";
    if (empty) layout.doubts.emplace(layout.keeps_empty_rows ? kept : passed_empty_row, *empty);
    layout.end = row.next.offset;
    unknown.reset();
    empty = note = last_data = std::nullopt;
    if (is_odd && layout.columns[0] == Content::word) last_data = line;
  }
  if (unknown) {
    table.fail(unknown->start.line,
               TextFile::quote(unknown->line) +
                   " could be data or a note; correct it, or start it with '# '");
  }
  if (empty && layout.keeps_empty_rows) layout.doubts.emplace(passed_empty_row, *empty);
  if (note) layout.doubts.emplace("this was passed over as a note; if it is data, edit it", *note);
  if (last_data) layout.doubts.emplace("this was read as data; start a note with '# '", *last_data);
}

}  // namespace pk::io::detail
