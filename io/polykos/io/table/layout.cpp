#include <polykos/io/table/layout.hpp>

#include <algorithm>
#include <map>
#include <span>

#include <polykos/io/table/cell.hpp>

namespace pk::io::detail {
namespace {

using Content = Layout::Content;

bool is_word(std::string_view cell) { return !is_missing(cell) && !looks_like_value(cell); }

// A line that was left whole looks like a value as soon as it starts with a digit.
bool holds_value(const Row& row, Separator separator) {
  if (row.is_comment) return false;
  if (separator == Separator::none) return is_number(row.cell(0));
  return row.cells.size() > 1 && std::ranges::any_of(row.cells, looks_like_value);
}

std::vector<Row> first_rows(const TableText& table, Separator separator) {
  constexpr std::size_t most_rows = 2000;
  constexpr std::size_t fewest_rows = 4;
  constexpr std::size_t enough_cells = most_columns;
  std::vector<Row> sample;
  std::size_t cells = 0;
  Rows rows(table, separator);
  for (Row row;
       sample.size() < (cells < enough_cells ? most_rows : fewest_rows) && rows.read(row);) {
    if (!sample.empty() && sample.back().is_comment && row.is_comment) sample.pop_back();
    if (!row.is_comment) cells += row.cells.size();
    sample.push_back(row);
  }
  return sample;
}

// The commonest among the rows that hold a value. The other rows break a tie.
std::size_t usual_width(std::span<const Row> sample, Separator separator) {
  std::map<std::size_t, std::pair<int, int>> votes;
  for (const Row& row : sample) {
    auto& [with_values, others] = votes[row.cells.size()];
    ++(holds_value(row, separator) ? with_values : others);
  }
  const auto best =
      std::ranges::max_element(votes, {}, [](const auto& vote) { return vote.second; });
  return best == votes.end() || best->second.first == 0 ? 0 : best->first;
}

void survey_columns(std::span<const Row> sample, Trial& trial) {
  struct Counts {
    int numbers = 0;
    int values = 0;
    int words = 0;
  };
  Layout& layout = trial.layout;
  std::vector<Counts> counts(usual_width(sample, layout.separator));
  for (const Row& row : sample) {
    if (row.cells.size() != counts.size() || !holds_value(row, layout.separator)) continue;
    ++trial.data_rows;
    layout.used_width = std::max(layout.used_width, row.used_width());
    for (std::size_t column = 0; column < counts.size(); ++column) {
      const std::string_view cell = row.cells[column];
      if (is_number(cell)) {
        ++counts[column].numbers;
        trial.numeric_bytes += std::ssize(cell);
      } else if (!is_missing(cell)) {
        ++(looks_like_value(cell) ? counts[column].values : counts[column].words);
      }
    }
  }
  for (const auto& [numbers, values, words] : counts) {
    layout.columns.push_back(numbers + values < std::max(words, 1) ? Content::words
                             : numbers >= values                   ? Content::numbers
                                                                   : Content::values);
  }
}

// pandas numbers the columns that have no names, and leaves the cell above its index empty.
bool numbers_the_columns(const Row& row, const Row& next) {
  if (!row.cell(0).empty() || next.cell(0).empty()) return false;
  for (std::size_t column = 1; column < row.cells.size(); ++column) {
    if (row.cells[column] != std::to_string(column - 1)) return false;
  }
  return row.cells.size() > 1;
}

std::size_t first_certain_row(const Layout& layout, std::span<const Row> sample) {
  for (std::size_t i = 0; i < sample.size(); ++i) {
    const Row& row = sample[i];
    if (row.is_comment || !layout.fits(row) || layout.starts_with_word(row)) continue;
    if (i + 1 < sample.size() && numbers_the_columns(row, sample[i + 1])) continue;
    const Layout::Evidence evidence = layout.weigh(row);
    if (evidence.numbers + evidence.values > 0 || (evidence.missing > 0 && evidence.words == 0))
      return i;
  }
  return sample.size();
}

bool holds_only_names(const Layout& layout, const Row& row) {
  const Layout::Evidence evidence = layout.weigh(row);
  return !row.is_comment && layout.fits(row) && evidence.words > 0 &&
         evidence.numbers + evidence.values == 0;
}

// Against a header with numbers for names, such as "age,2019,2020".
bool is_faulty_data(const Layout& layout, const Row& row) {
  const Layout::Evidence evidence = layout.weigh(row);
  if (row.is_comment || evidence.numbers + evidence.values + evidence.damaged == 0) return false;
  if (!layout.fits(row)) return evidence.words == 0;
  return row.cell(0).find_first_of("0123456789#") != std::string_view::npos &&
         (evidence.words == 0 || evidence.numbers > 0);
}

// Every row after the header counts as data, so that a faulty first row is reported, not dropped.
void find_header(std::span<const Row> sample, Trial& trial) {
  Layout& layout = trial.layout;
  std::size_t data = first_certain_row(layout, sample);
  if (data == sample.size()) {
    trial.data_rows = 0;
    return;
  }
  std::size_t end = data;
  while (end > 0 && !holds_only_names(layout, sample[end - 1])) --end;
  if (end > 0) {
    std::size_t begin = end - 1;
    while (begin > 0 && holds_only_names(layout, sample[begin - 1])) --begin;
    layout.headers.assign(sample.begin() + begin, sample.begin() + end);
    data = end;
  } else {
    while (data > 0 && is_faulty_data(layout, sample[data - 1])) --data;
    if (data > 0 && layout.fits(sample[data - 1])) layout.headers = {sample[data - 1]};
    if (data > 0 && layout.headers.empty()) layout.title = sample[data - 1];
  }
  // A spreadsheet pads a title with empty cells.
  if (layout.used_width > 1 && layout.headers.size() == 1 && layout.headers[0].used_width() == 1) {
    layout.headers.clear();
  }
  layout.first_row = sample[data].start;
}

}  // namespace

Layout::Evidence Layout::weigh(const Row& row) const {
  Evidence evidence;
  for (std::size_t column = 0; column < row.cells.size(); ++column) {
    const Content content = column < columns.size() ? columns[column] : Content::numbers;
    const std::string_view cell = row.cells[column];
    if (content == Content::words || cell.empty()) continue;
    if (is_missing(cell)) {
      if (content == Content::numbers) ++evidence.missing;
    } else if (content == Content::numbers && is_number(cell)) {
      ++evidence.numbers;
    } else if (looks_like_value(cell)) {
      ++(content == Content::values ? evidence.values : evidence.damaged);
    } else {
      ++evidence.words;
    }
  }
  return evidence;
}

bool Layout::starts_with_word(const Row& row) const {
  return columns.front() != Content::words && is_word(row.cell(0));
}

Trial try_separator(const TableText& table, Separator separator) {
  const std::vector<Row> sample = first_rows(table, separator);
  Trial trial;
  trial.layout.separator = separator;
  survey_columns(sample, trial);
  if (trial.data_rows > 0) find_header(sample, trial);
  return trial;
}

}  // namespace pk::io::detail
