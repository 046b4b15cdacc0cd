#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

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
  const std::string gap = "this empty row was passed over; write NA in it for missing values";
  std::map<std::string, Index> doubts;  // with the first line that raised each
  // All since the last row of data.
  std::optional<Row> misfit;
  std::optional<Row> unknown;
  std::optional<Index> empty;
  std::optional<Index> note;
  bool is_set_apart = false;
  Rows rows(table, layout.syntax, layout.data);
  for (Row row; rows.read(row);) {
    const Index line = row.start.line;
    if (row.kind == Row::Kind::comment) {
      if (layout.fits(row) && !row.line.starts_with("# ") &&
          content_of(row.cell(0)) == Content::word) {
        doubts.emplace("this was passed over as a comment; quote its first cell if it is data",
                       line);
      }
      continue;
    }
    const Role role =
        row.kind == Row::Kind::empty ? Role::note : role_at_end(layout, row, is_set_apart);
    if (row.kind == Row::Kind::empty) {
      if (!empty && (row.cells.size() > 1 || row.line.size() + 1 == layout.columns.size()))
        empty = line;
    } else if (!misfit && !layout.fits(row)) {
      misfit = row;
    }
    if (!unknown && role == Role::unknown) unknown = row;
    if (!note && role == Role::doubtful_note) note = line;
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
    if (empty) doubts.emplace(layout.keeps_empty_rows ? kept : gap, *empty);
    layout.end = row.next.offset;
    unknown.reset();
    empty = note = std::nullopt;
  }
  if (unknown) {
    table.fail(unknown->start.line,
               TextFile::quote(unknown->line) +
                   " could be data or a note; correct it, or start it with '# '");
  }
  if (empty && layout.keeps_empty_rows) doubts.emplace(gap, *empty);
  if (note)
    doubts.emplace("this was passed over as a note; correct or rename it if it is data", *note);
  for (const auto& [message, line] : doubts) layout.doubts.push_back(table.at(line, message));
}

}  // namespace pk::io::detail
