#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <tuple>

#include <polykos/io/table/layout.hpp>
#include <polykos/io/text_file.hpp>
#include <polykos/support/error.hpp>

// Chooses among the layouts that the separators give.
namespace pk::io::detail {
namespace {

// A header holds no decimal commas and no dates, so a separator that splits it like the rows is
// right. Without one, the right separator leaves the most text in numbers.
auto rank_of(const Trial& trial) {
  const bool has_header = !trial.layout.headers.empty();
  return std::tuple(trial.numeric_bytes > 0, has_header, has_header ? 0 : trial.numeric_bytes);
}

}  // namespace

Layout find_layout(const TableText& table, bool expects_columns) {
  // The earlier of two equals wins.
  std::array trials{try_separator(table, Separator::tab),
                    try_separator(table, Separator::semicolon),
                    try_separator(table, Separator::comma), try_separator(table, Separator::blanks),
                    try_separator(table, Separator::none)};
  auto& [tab, semicolon, comma, blanks, whole_lines] = trials;

  // Any title splits at blanks, and fits a single column, so these two need the numbers as well.
  const Index separated =
      std::max({tab.numeric_bytes, semicolon.numeric_bytes, comma.numeric_bytes});
  if (blanks.numeric_bytes < separated) blanks.data_rows = 0;
  if (whole_lines.data_rows < comma.data_rows) whole_lines.data_rows = 0;

  const Index most_rows = std::ranges::max_element(trials, {}, &Trial::data_rows)->data_rows;
  Trial* best = nullptr;
  for (Trial& trial : trials) {
    if (2 * trial.data_rows <= most_rows) continue;
    if (best == nullptr || rank_of(trial) > rank_of(*best)) best = &trial;
  }
  if (best == nullptr) {
    throw InputError(table.name +
                     " is not an HDF5 file and has no rows of numbers; name a table whose cells "
                     "are separated by commas, semicolons, tabs or spaces");
  }
  if (best != &whole_lines || !best->layout.headers.empty() || comma.data_rows < best->data_rows) {
    return std::move(best->layout);
  }
  if (expects_columns) return std::move(comma.layout);
  Row row;
  Rows(table, Separator::none, best->layout.first_row).read(row);
  table.fail(row.start.line,
             fmt::format("{} could be one number or several; add a header that names the columns, "
                         "or name a column as ':2'",
                         TextFile::quote(row.cell(0))));
}

}  // namespace pk::io::detail
