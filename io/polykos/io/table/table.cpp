#include <polykos/io/table/table.hpp>

#include <fmt/format.h>

#include <algorithm>

#include <polykos/io/detail/text.hpp>
#include <polykos/io/table/extent.hpp>
#include <polykos/io/table/header.hpp>
#include <polykos/io/text_file.hpp>
#include <polykos/support/error.hpp>
#include <polykos/trace/detail/trace.hpp>

namespace pk::io::detail {
namespace {

constexpr std::uintmax_t largest_table = std::uintmax_t{4} << 30;
constexpr std::size_t cell_bytes = 8;

TableText load(const std::filesystem::path& path) {
  TableText table{printable(path.native()), {}};
  TextFile file(path);
  std::error_code error;
  const std::uintmax_t bytes = std::filesystem::file_size(path, error);
  if (!error && bytes > largest_table) {
    throw InputError(
        table.name +
        " is larger than the 4 GiB that a text table may have; store the data in HDF5");
  }
  const pk::detail::IoSpan span("read", path, error ? 0 : static_cast<Index>(bytes));
  while (const auto line = file.next_line()) table.text.append(*line) += '\n';
  if (table.text.empty()) throw InputError(table.name + " is empty; check how it was written");
  return table;
}

bool is_column_number(const std::string& name) {
  return name.size() > 1 && name.find_first_not_of("0123456789", 1) == std::string::npos;
}

}  // namespace

Table::Table(Location where)
    : where_(std::move(where)),
      text_(load(where_.file)),
      layout_(find_layout(text_, is_column_number(where_.dataset))),
      names_(column_names(layout_)),
      columns_(layout_.columns.size()),
      rows_(count_data_rows(text_, layout_)) {
  take_census();
  choose_column();
}

template <class Visit>
void Table::for_each_row(const Visit& visit) const {
  Rows reader(text_, layout_.separator, layout_.first_row);
  Row row;
  for (Index index = 0; index < rows_ && reader.read(row);) {
    if (!is_remark(layout_, row)) visit(index++, row);
  }
}

void Table::take_census() {
  std::size_t width = names_.size();
  for_each_row([&](Index /*index*/, const Row& row) {
    width = std::max(width, row.used_width());
    for (std::size_t column = 0; column < columns_.size(); ++column) {
      columns_[column].add(row.cell(column), row.start.line);
    }
  });
  while (names_.size() < width) names_.push_back(std::to_string(names_.size() + 1));
  const auto any_shows = [&](DecimalMark mark) {
    return std::ranges::any_of(columns_, [&](const ColumnCensus& column) {
      return column.is_numeric() && column.shows(mark);
    });
  };
  const bool has_points = any_shows(DecimalMark::point);
  if (has_points != any_shows(DecimalMark::comma)) {
    usual_mark_ = has_points ? DecimalMark::point : DecimalMark::comma;
  }
}

std::vector<std::size_t> Table::numeric_columns() const {
  std::vector<std::size_t> numeric;
  for (std::size_t column = 0; column < names_.size(); ++column) {
    if (is_numeric(column)) numeric.push_back(column);
  }
  return numeric;
}

void Table::choose_column() {
  if (!where_.dataset.empty()) {
    chosen_ = find_column(text_, layout_, where_.dataset);
    if (chosen_ && *chosen_ < names_.size()) return;
    throw InputError(fmt::format("{} has no column {}; {}", text_.name,
                                 TextFile::quote(where_.dataset.substr(1)), advice()));
  }
  require_certain_header(text_, layout_);
  const std::vector<std::size_t> numeric = numeric_columns();
  // pandas and R write their row numbers under an empty name.
  const bool has_row_numbers = numeric.size() == 2 && numeric.front() == 0 &&
                               !layout_.headers.empty() && layout_.headers.back().cell(0).empty();
  if (numeric.size() == 1 || has_row_numbers) chosen_ = numeric.back();
}

std::string Table::advice() const {
  constexpr std::size_t most_listed = 12;
  const std::vector<std::size_t> numeric = numeric_columns();
  if (numeric.empty()) return "no column holds numbers, so check the file";
  std::string text = "name one of ";
  for (std::size_t i = 0; i < std::min(numeric.size(), most_listed); ++i) {
    text += (i == 0 ? "" : ", ") + TextFile::quote(names_[numeric[i]]);
  }
  if (numeric.size() > most_listed)
    text += fmt::format(" and {} more", numeric.size() - most_listed);
  if (const std::optional<Row>& title = layout_.title) {
    text += fmt::format(" (line {} is no header, since it has {} cells for {} columns)",
                        title->start.line, title->cells.size(), columns_.size());
  }
  return text;
}

bool Table::is_grid() const {
  return layout_.headers.empty() && names_.size() > 1 && numeric_columns().size() == names_.size();
}

ColumnCensus::Reading Table::reading_of(std::size_t column) const {
  return columns_[column].decide(text_, names_[column], layout_.separator, usual_mark_);
}

std::vector<std::unique_ptr<Source>> Table::read(std::span<const std::size_t> columns) const {
  std::vector<ColumnCensus::Reading> readings;
  std::vector<std::vector<std::byte>> values;
  for (const std::size_t column : columns) {
    readings.push_back(reading_of(column));
    values.emplace_back(rows_ * cell_bytes);
  }
  for_each_row([&](Index index, const Row& row) {
    for (std::size_t i = 0; i < columns.size(); ++i) {
      store_cell(row.cell(columns[i]), readings[i], &values[i][index * cell_bytes]);
    }
  });
  std::vector<std::unique_ptr<Source>> sources;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const std::string& name = names_[columns[i]];
    sources.push_back(source_in_memory({{where_.file, absolute_name(name)},
                                        fmt::format("{}:{}", text_.name, printable(name)),
                                        {rows_},
                                        readings[i].type},
                                       std::move(values[i])));
  }
  return sources;
}

std::unique_ptr<Source> Table::read_grid() const {
  std::vector<ColumnCensus::Reading> readings;
  for (std::size_t column = 0; column < names_.size(); ++column) {
    readings.push_back(reading_of(column));
    if (readings.back().type == ElementType::float64) continue;
    throw InputError(fmt::format(
        "{} has integers in column {} that float64 would round; name one column, or use HDF5",
        text_.name, column + 1));
  }
  std::vector<std::byte> values(rows_ * readings.size() * cell_bytes);
  for_each_row([&](Index index, const Row& row) {
    for (std::size_t column = 0; column < readings.size(); ++column) {
      store_cell(row.cell(column), readings[column],
                 &values[(index * readings.size() + column) * cell_bytes]);
    }
  });
  return source_in_memory({where_, text_.name, {rows_, std::ssize(readings)}, ElementType::float64},
                          std::move(values));
}

std::unique_ptr<Source> Table::read_chosen() const {
  if (chosen_) return std::move(read({&*chosen_, 1}).front());
  if (is_grid()) return read_grid();
  throw InputError(fmt::format("{} has {} numeric columns, and needs ':column' after it; {}",
                               text_.name, numeric_columns().size(), advice()));
}

}  // namespace pk::io::detail
