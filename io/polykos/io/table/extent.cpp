#include <polykos/io/table/extent.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include <polykos/io/detail/text.hpp>
#include <polykos/io/text_file.hpp>

namespace pk::io::detail {
namespace {

enum class Kind { data, note, doubtful };

bool is_summary(std::string_view cell) {
  constexpr std::array<std::string_view, 10> words{"total",  "totals",  "grand total", "sum",
                                                   "mean",   "average", "summe",       "gesamt",
                                                   "totale", "totaal"};
  if (cell.ends_with(':')) cell.remove_suffix(1);
  return cell.size() < 12 && std::ranges::count(words, lower_case(cell)) > 0;
}

// What the row is, if no data follow it.
Kind kind_at_end(const Layout& layout, const Row& row, bool is_set_apart) {
  const Layout::Evidence evidence = layout.weigh(row);
  const int values = evidence.numbers + evidence.values + evidence.damaged;
  if (!layout.fits(row)) return values > evidence.words ? Kind::data : Kind::note;
  const auto first = std::ranges::find_if(row.cells, [](auto cell) { return !cell.empty(); });
  if (first != row.cells.end() && is_summary(*first)) return Kind::note;
  if (layout.starts_with_word(row)) {
    return evidence.numbers == 0 || evidence.words > values ? Kind::note : Kind::doubtful;
  }
  return values + evidence.missing == 0 && is_set_apart ? Kind::note : Kind::data;
}

}  // namespace

Index count_data_rows(const TableText& table, const Layout& layout) {
  Index seen = 0;
  Index count = 0;
  // Both since the last row of data.
  std::optional<Row> misfit;
  std::optional<Row> doubtful;
  Rows rows(table, layout.separator, layout.first_row);
  for (Row row; rows.read(row);) {
    if (is_remark(layout, row)) continue;
    if (!misfit && !layout.fits(row)) misfit = row;
    const Kind kind = kind_at_end(layout, row, row.follows_empty_row || seen > count);
    ++seen;
    if (kind == Kind::doubtful && !doubtful) doubtful = row;
    if (kind != Kind::data) continue;
    if (misfit) {
      table.fail(misfit->start.line,
                 fmt::format("the row has {} cell{}, but the table has {} column{}; correct it, or "
                             "start it with '# ' if it is a note",
                             misfit->cells.size(), misfit->cells.size() == 1 ? "" : "s",
                             layout.columns.size(), layout.columns.size() == 1 ? "" : "s"));
    }
    count = seen;
    doubtful.reset();
  }
  if (doubtful) {
    table.fail(doubtful->start.line,
               fmt::format("the row that starts with {} could be data or a note; correct it, or "
                           "start it with '# ' if it is a note",
                           TextFile::quote(doubtful->cell(0))));
  }
  return count;
}

}  // namespace pk::io::detail
