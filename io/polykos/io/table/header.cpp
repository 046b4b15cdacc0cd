#include <polykos/io/table/header.hpp>

#include <fmt/format.h>

#include <algorithm>

#include <polykos/io/detail/text.hpp>
#include <polykos/io/text_file.hpp>

namespace pk::io::detail {
namespace {

std::string name_in(const Row& header, std::size_t column) {
  std::string_view cell = header.cell(column);
  if (column == 0 && cell.size() > 1 && cell.front() == '#') cell.remove_prefix(1);
  std::string name;
  for (std::size_t i = 0; i < cell.size(); i += cell.substr(i).starts_with("\"\"") ? 2 : 1) {
    name += cell[i];
  }
  return name;
}

// A title has as many words as the header only by chance, so with blanks the last row counts.
const Row& main_header(const Layout& layout) {
  if (layout.separator == Separator::blanks || layout.separator == Separator::none) {
    return layout.headers.back();
  }
  return *std::ranges::min_element(layout.headers, {}, [&](const Row& row) {
    return std::ranges::count(row.cells, std::string_view()) - std::ssize(row.cells);
  });
}

// One word where a number belongs is no proof that a row is part of the header.
void require_last_or_proven(const TableText& table, const Layout& layout, const Row& header) {
  const auto telling_columns = std::ranges::count_if(
      layout.columns, [](Layout::Content content) { return content != Layout::Content::words; });
  if (&header == &layout.headers.back() || telling_columns > 1) return;
  const Row& below = (&header)[1];
  const auto column = std::ranges::find_if(layout.columns,
                                           [](Layout::Content content) {
                                             return content != Layout::Content::words;
                                           }) -
                      layout.columns.begin();
  table.fail(below.start.line,
             fmt::format("{} is not a number; correct it, or remove the row if it gives units",
                         TextFile::quote(below.cell(column))));
}

template <class Key>
std::optional<std::size_t> find_in(const TableText& table, const Row& header,
                                   const std::string& name, const Key& key) {
  const std::string wanted = key(name);
  std::optional<std::size_t> found;
  for (std::size_t column = 0; column < header.used_width(); ++column) {
    if (key(absolute_name(name_in(header, column))) != wanted) continue;
    if (found) {
      table.fail(header.start.line,
                 fmt::format("columns {0} and {1} are both named {2}; name one as ':{0}' or ':{1}'",
                             *found + 1, column + 1, TextFile::quote(name.substr(1))));
    }
    found = column;
  }
  return found;
}

}  // namespace

std::vector<std::string> column_names(const Layout& layout) {
  std::vector<std::string> names(layout.used_width);
  if (!layout.headers.empty()) {
    const Row& header = main_header(layout);
    names.resize(std::max(names.size(), header.used_width()));
    for (std::size_t column = 0; column < names.size(); ++column) {
      names[column] = name_in(header, column);
    }
  }
  for (std::size_t column = 0; column < names.size(); ++column) {
    if (names[column].empty()) names[column] = std::to_string(column + 1);
  }
  return names;
}

std::optional<std::size_t> find_column(const TableText& table, const Layout& layout,
                                       const std::string& name) {
  for (auto header = layout.headers.rbegin(); header != layout.headers.rend(); ++header) {
    auto found = find_in(table, *header, name, [](const std::string& text) { return text; });
    if (!found) found = find_in(table, *header, name, lower_case);
    if (!found) continue;
    require_last_or_proven(table, layout, *header);
    return found;
  }
  for (std::size_t column = 0; column < layout.columns.size(); ++column) {
    if (name.substr(1) != std::to_string(column + 1)) continue;
    require_certain_header(table, layout);
    return column;
  }
  return std::nullopt;
}

void require_certain_header(const TableText& table, const Layout& layout) {
  if (!layout.headers.empty()) require_last_or_proven(table, layout, main_header(layout));
}

}  // namespace pk::io::detail
