#include <polykos/io/table/layout.hpp>

#include <algorithm>
#include <array>
#include <tuple>
#include <utility>

#include <polykos/io/text_file.hpp>
#include <polykos/support/error.hpp>

// Finds the separator, and what each column holds.
namespace pk::io::detail {
namespace {

/// The rows of one width, with one separator.
struct Trial {
  Layout layout;
  Index rows = 0;  // that hold a number or a figure
  Index other_rows = 0;
  Index numeric_bytes = 0;
  Index fractions_over_wholes = 0;
  std::optional<double> count;                 // in the first column
  std::vector<std::array<Index, 4>> contents;  // by column and Content

  void add(const Row& row, bool is_split) {
    // A line that was left whole is a figure as soon as it starts with a digit.
    const auto is_value = [&](std::string_view cell) {
      return content_of(cell) >= (is_split ? Content::figure : Content::number);
    };
    const bool has_value =
        is_split == (row.cells.size() > 1) && std::ranges::any_of(row.cells, is_value);
    ++(has_value ? rows : other_rows);
    if (!has_value) return;
    layout.used_width = std::max(layout.used_width, row.used_width());
    const auto last = std::exchange(count, read_number(row.cell(0), DecimalMark::point));
    layout.has_row_labels =
        is_whole(row.cell(0)) && (!last || (layout.has_row_labels && count == *last + 1));
    contents.resize(row.cells.size());
    for (std::size_t column = 0; column < contents.size(); ++column) {
      const Content content = content_of(row.cells[column]);
      ++contents[column][static_cast<int>(content)];
      if (content != Content::number) continue;
      numeric_bytes += std::ssize(row.cells[column]);
      fractions_over_wholes += is_whole(row.cells[column]) ? -1 : 1;
    }
  }

  bool has_names() const {
    return !layout.headers.empty() && layout.weigh(layout.headers[0]).names > 0;
  }
  // Names hold no decimal commas and no dates, so a separator that splits them like the rows is
  // right. Without names, the right one leaves the most text in numbers.
  auto rank() const {
    return std::tuple(numeric_bytes > 0, has_names(), has_names() ? 0 : numeric_bytes);
  }
};

Trial try_syntax(const TableText& table, Syntax syntax, const ReadOptions& options,
                 bool reads_all) {
  std::map<std::size_t, Trial> widths;
  Rows rows(table, syntax);
  Row row;
  for (std::size_t seen = 0, cells = 0;
       (reads_all || seen < (cells < most_columns ? 2000 : 4)) && rows.read(row);) {
    if (row.kind != Row::Kind::cells) continue;
    if (options.header && row.start.line <= options.header->last_line) continue;
    widths[row.cells.size()].add(row, syntax.separator != Separator::none);
    cells += row.cells.size();
    ++seen;
  }
  const auto usual = std::ranges::max_element(widths, {}, [](const auto& width) {
    return std::pair(width.second.rows, width.second.other_rows);
  });
  if (usual == widths.end() || usual->second.rows == 0) return {};
  Layout& layout = usual->second.layout;
  layout.syntax = syntax;
  layout.has_fractions = usual->second.fractions_over_wholes >= 0;
  for (const auto& [missing, words, figures, numbers] : usual->second.contents) {
    layout.columns.push_back(numbers + figures < words ? Content::word
                             : numbers + figures == 0  ? Content::missing
                             : numbers >= figures      ? Content::number
                                                       : Content::figure);
    layout.has_row_labels |= numbers < std::max(words, figures);
  }
  return find_header(table, options.header, row.next.offset, layout) ? usual->second : Trial{};
}

}  // namespace

Layout::Evidence Layout::weigh(const Row& row) const {
  Evidence evidence;
  for (std::size_t column = 0; column < row.cells.size(); ++column) {
    const Content usual = column < columns.size() ? columns[column] : Content::number;
    const std::string_view cell = row.cells[column];
    if (usual < Content::figure || cell.empty()) continue;
    const Content content = content_of(cell);
    const bool is_stray = content == Content::figure && usual == Content::number;
    evidence.alike += content >= usual;
    evidence.missing += content == Content::missing && usual == Content::number;
    evidence.figures += is_stray;
    evidence.words += content == Content::word;
    evidence.names += content == Content::word || (is_stray && is_letter(cell.back()));
    evidence.starts_with_word |= content == Content::word && column == 0;
  }
  return evidence;
}

Layout find_layout(const TableText& table, const ReadOptions& options, bool expects_columns) {
  // First from the top of the table, then from all of it, then with rows such as "#1,5" as data.
  for (const int pass : {0, 1, 2}) {
    // A given separator takes the place of the first, and is the only one.
    const auto with = [&](Separator separator) {
      if (options.separator && separator != Separator::tab) return Trial{};
      return try_syntax(table, {options.separator.value_or(separator), pass == 2}, options,
                        pass > 0);
    };
    std::array trials{with(Separator::tab), with(Separator::semicolon), with(Separator::comma),
                      with(Separator::blanks), with(Separator::none)};
    auto& [tab, semicolon, comma, blanks, unsplit] = trials;
    // Any title splits at blanks, and fits a single column, so these two need the numbers as well.
    const Index marked =
        std::max({tab.numeric_bytes, semicolon.numeric_bytes, comma.numeric_bytes});
    if (blanks.numeric_bytes < marked) blanks.rows = 0;
    if (unsplit.rows < comma.rows) unsplit.rows = 0;
    const Index most_rows = std::ranges::max(trials, {}, &Trial::rows).rows;
    if (most_rows == 0) continue;
    Trial& best = *std::ranges::max_element(trials, {}, [&](const Trial& trial) {
      return std::pair(2 * trial.rows > most_rows, trial.rank());
    });
    if (&best != &unsplit || comma.rows < best.rows || options.decimal == DecimalMark::comma ||
        (options.decimal && best.has_names())) {
      return best.layout;
    }
    if (!best.has_names() && (options.decimal || expects_columns)) return comma.layout;
    Row row;
    Rows(table, best.layout.syntax, best.layout.data).read(row);
    std::string doubt = TextFile::quote(row.line) + " could be one number or several";
    doubt += best.has_names() ? ", and was read as one" : "";
    doubt += "; say '--decimal ,' or '--separator ,'";
    if (!best.has_names()) table.fail(row.start.line, doubt);
    best.layout.doubts.emplace(doubt, row.start.line);
    return best.layout;
  }
  throw InputError(
      table.name + " is not an HDF5 file and has no rows of numbers; " +
      (options.separator || options.header
           ? "check --separator and --header"
           : "name a table whose cells are separated by commas, semicolons, tabs or spaces"));
}

}  // namespace pk::io::detail
