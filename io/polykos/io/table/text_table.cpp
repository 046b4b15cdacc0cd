#include <polykos/io/text_table.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include <polykos/io/detail/source.hpp>
#include <polykos/io/detail/text.hpp>
#include <polykos/io/table/column.hpp>
#include <polykos/io/table/layout.hpp>
#include <polykos/io/text_file.hpp>
#include <polykos/support/error.hpp>

namespace pk::io {
using namespace detail;

struct TextTable::State {
  Location where;
  TableText text;
  Layout layout;
  Row header;  // the one that names the most columns
  Index rows = 0;
  std::vector<ColumnCensus> census;
  std::vector<Column> columns;
  std::vector<std::size_t> numeric;  // without the index, which pandas and R leave unnamed
  std::vector<std::size_t> grid;     // its columns, if the table is one
  std::optional<std::size_t> chosen;

  template <class Visit>
  void for_each_row(const Visit& visit) const {
    Rows reader(text, layout.syntax, layout.data);
    Index index = 0;
    for (Row row; reader.read(row) && row.start.offset < layout.end;) {
      const bool is_gap = row.kind == Row::Kind::empty && row.cells.size() > 1;
      if (row.kind == Row::Kind::cells || (is_gap && layout.keeps_empty_rows)) visit(index++, row);
    }
  }

  void take_census(std::optional<DecimalMark> mark) {
    const auto names_in = [](const Row& row) {
      std::set names(row.cells.begin(), row.cells.end());
      return names.size() - names.count("");
    };
    // With blanks, a title has as many words as the header by chance, so the later row wins a tie.
    const bool has_blanks = layout.syntax.separator == Separator::blanks || layout.used_width == 1;
    for (const Row& row : layout.headers) {
      if (names_in(row) + (has_blanks ? 1 : 0) > names_in(header)) header = row;
    }
    census.resize(layout.columns.size());
    std::size_t width = header.used_width();
    for_each_row([&](Index index, const Row& row) {
      rows = index + 1;
      width = std::max(width, row.used_width());
      for (std::size_t i = 0; i < census.size(); ++i)
        census[i].add(row.cell(i), row.start.line, mark);
    });
    const auto any_shows = [&](DecimalMark some) {
      return std::ranges::any_of(census,
                                 [&](auto& one) { return one.is_numeric() && one.shows(some); });
    };
    if (any_shows(DecimalMark::point) != any_shows(DecimalMark::comma)) {
      mark = any_shows(DecimalMark::point) ? DecimalMark::point : DecimalMark::comma;
    }
    bool is_grid = where.dataset.empty();
    for (std::size_t i = 0; i < width; ++i) {
      const std::string name = header.name(i);
      columns.push_back(census[i].settle(text, name.empty() ? std::to_string(i + 1) : name,
                                         layout.syntax.separator, mark));
      if (i == 0 && !layout.headers.empty() && layout.headers.back().cell(0).empty()) continue;
      if (columns[i].is_numeric) numeric.push_back(i);
      // pandas and R make such names up, and a comment may only look like names.
      is_grid &= (columns[i].is_numeric || columns[i].fault.empty()) &&
                 (header.kind != Row::Kind::cells || name == std::to_string(grid.size()) ||
                  name == fmt::format("V{}", grid.size() + 1));
      grid.push_back(i);
    }
    if (!is_grid || numeric.size() < 2) grid.clear();
  }

  // In any row of the header, and in any letter case. Gives that row.
  const Row* choose_by_name() {
    for (std::size_t left = layout.headers.size(); left > 0; --left) {
      const Row* row = &layout.headers[left - 1];
      for (const bool is_exact : {true, false}) {
        for (std::size_t i = 0; i < std::min(columns.size(), row->used_width()); ++i) {
          const std::string own = absolute_name(row->name(i));
          if (is_exact ? own != where.dataset : lower_case(own) != lower_case(where.dataset))
            continue;
          if (!chosen) chosen = i;
          if (chosen == i) continue;
          text.fail(
              row->start.line,
              fmt::format("columns {0} and {1} are both named {2}; name one as ':{0}' or ':{1}'",
                          *chosen + 1, i + 1, TextFile::quote(own.substr(1))));
        }
        if (chosen) return row;
      }
    }
    return nullptr;
  }

  void choose_column(bool is_header_given) {
    const std::string name = where.dataset.empty() ? "" : where.dataset.substr(1);
    const Row* named = choose_by_name();
    const Index line = (named != nullptr ? *named : header).start.line;
    const std::size_t number = is_whole(name) && name.size() < 9 ? std::stoul(name) : 0;
    if (number >= 1 && number <= columns.size() && chosen != number - 1) {
      if (chosen) layout.doubts.emplace(name + " was taken as a name, not a position", line);
      chosen = chosen.value_or(number - 1);
    }
    if (name.empty() && numeric.size() == 1) chosen = numeric.front();
    if (!name.empty() && !chosen) refuse("has no column " + TextFile::quote(name));
    if (is_header_given || layout.headers.size() < 2 || header.kind == Row::Kind::comment) return;
    const Row& last = layout.headers.back();
    const bool is_last = last.start.line == line;
    const std::string way_out =
        fmt::format("say '--header {}-{}'", layout.headers[0].start.line, last.start.line);
    // One word where a number belongs is no proof that a row below the names gives units.
    if (!is_last && std::ranges::count_if(layout.columns,
                                          [](auto some) { return some >= Content::figure; }) < 2) {
      text.fail(last.start.line, TextFile::quote(last.cell(chosen.value_or(0))) +
                                     " is not a number; correct it, or " + way_out);
    }
    if (is_last && (named != nullptr || columns.size() > 1)) return;
    layout.doubts.emplace("this could be data, and was read as names; " + way_out, last.start.line);
  }

  [[noreturn]] void refuse(const std::string& problem) const {
    constexpr std::size_t most_listed = 12;
    std::string advice = numeric.empty() ? "no column holds numbers" : "name one of ";
    for (std::size_t i = 0; i < std::min(numeric.size(), most_listed); ++i) {
      const std::string& name = columns[numeric[i]].name;
      advice += (i == 0 ? "" : ", ") + TextFile::quote(name);
      if (printable(name) == name) continue;
      advice += fmt::format(" (not plain UTF-8; choose it by position, as ':{}')", numeric[i] + 1);
    }
    if (numeric.size() > most_listed)
      advice += fmt::format(" and {} more", numeric.size() - most_listed);
    if (!layout.headers.empty()) {
      advice += fmt::format(", or another --header than line {}", header.start.line);
    } else if (const std::optional<Row>& title = layout.title) {
      advice += fmt::format(" (line {} is no header, since it has {} cells for {} columns)",
                            title->start.line, title->used_width(), columns.size());
    } else {
      advice += ", or say '--header yes' if the first row holds names";
    }
    throw InputError(fmt::format("{} {}; {}", text.name, problem, advice));
  }

  void require_readable(std::size_t column) const {
    if (!columns.at(column).fault.empty()) throw InputError(columns[column].fault);
  }
};

TextTable::TextTable(Location where, const ReadOptions& options)
    : state_(std::make_unique<State>()) {
  State& table = *state_;
  table.where = std::move(where);
  table.text = TableText::load(table.where.file);
  const std::string& name = table.where.dataset;
  table.layout = find_layout(table.text, options, !name.empty() && is_whole(name.substr(1)));
  find_body(table.text, table.layout);
  table.take_census(options.decimal);
  table.choose_column(options.header && options.header->kind == Header::Kind::lines);
  for (const auto& [doubt, line] : table.layout.doubts) options.warn(table.text.at(line, doubt));
}

TextTable::~TextTable() = default;

Index TextTable::rows() const { return state_->rows; }
const std::vector<TextTable::Column>& TextTable::columns() const { return state_->columns; }
bool TextTable::has_header() const { return !state_->layout.headers.empty(); }
std::optional<std::size_t> TextTable::chosen_column() const { return state_->chosen; }
bool TextTable::is_grid() const { return !state_->grid.empty(); }

std::vector<Reader> TextTable::read(const std::vector<std::size_t>& columns) const {
  const State& table = *state_;
  for (const std::size_t column : columns) table.require_readable(column);
  std::vector values(columns.size(), std::vector<std::byte>(rows() * sizeof(double)));
  table.for_each_row([&](Index index, const Row& row) {
    for (std::size_t i = 0; i < columns.size(); ++i) {
      table.census[columns[i]].store(row.cell(columns[i]), &values[i][index * sizeof(double)]);
    }
  });
  std::vector<Reader> readers;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const std::string& name = table.columns[columns[i]].name;
    Source::Description about{
        {table.where.file, absolute_name(name)}, table.text.name + ':' + printable(name), {rows()}};
    about.type = table.census[columns[i]].type();
    readers.push_back(reader_of(source_in_memory(std::move(about), std::move(values[i]))));
  }
  return readers;
}

Reader TextTable::read_chosen() const {
  const State& table = *state_;
  if (table.chosen) return std::move(read({*table.chosen}).front());
  if (!is_grid())
    table.refuse(fmt::format("has {} numeric columns, and needs ':column'", table.numeric.size()));
  for (const std::size_t column : table.grid) {
    table.require_readable(column);
    if (table.census[column].type() == ElementType::float64) continue;
    table.refuse(fmt::format("has integers in column {} that float64 would round", column + 1));
  }
  std::vector<std::byte> values(rows() * table.grid.size() * sizeof(double));
  std::byte* out = values.data();
  table.for_each_row([&](Index /*index*/, const Row& row) {
    for (const std::size_t column : table.grid) {
      table.census[column].store(row.cell(column), std::exchange(out, out + sizeof(double)));
    }
  });
  const std::vector<Index> shape{rows(), std::ssize(table.grid)};
  return reader_of(source_in_memory({table.where, table.text.name, shape}, std::move(values)));
}

}  // namespace pk::io
