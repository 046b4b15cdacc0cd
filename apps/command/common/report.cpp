#include "command/common/report.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <nlohmann/json.hpp>

#include <polykos/support/text.hpp>

#include "command/common/json_outcome.hpp"

namespace pk::command {
namespace {

using Json = nlohmann::ordered_json;

Json to_json(const Report& report);

struct ToJson {
  Json operator()(std::monostate /*nothing*/) const { return nullptr; }
  Json operator()(const std::vector<Report>& rows) const {
    Json list = Json::array();
    for (const Report& row : rows) list.push_back(to_json(row));
    return list;
  }
  Json operator()(const Report::Object& object) const { return to_json(*object); }
  Json operator()(const auto& value) const { return value; }
};

Json to_json(const Report& report) {
  Json object = Json::object();
  for (const auto& [key, value] : report.entries()) object[key] = std::visit(ToJson{}, value);
  return object;
}

std::string in_columns(const std::vector<std::vector<std::string>>& rows, std::string_view indent) {
  std::vector<std::size_t> widths(rows.empty() ? 0 : rows.front().size());
  for (const auto& row : rows) {
    std::ranges::transform(widths, row, widths.begin(), [](std::size_t width, const auto& cell) {
      return std::max(width, cell.size());
    });
  }
  std::string text;
  for (const auto& row : rows) {
    text += indent;
    for (std::size_t column = 0; column + 1 < row.size(); ++column) {
      text += fmt::format("{:<{}}  ", row[column], widths[column]);
    }
    text += row.back() + "\n";
  }
  return text;
}

struct ToText {
  std::string operator()(std::monostate /*nothing*/) const { return "-"; }
  std::string operator()(bool value) const { return value ? "yes" : "no"; }
  std::string operator()(double value) const { return fmt::format("{:.10g}", value); }
  std::string operator()(const std::string& text) const { return printable(text); }
  std::string operator()(std::integral auto value) const { return std::to_string(value); }
  std::string operator()(const std::vector<Index>& shape) const {
    return fmt::format("({})", fmt::join(shape, ", "));
  }
  std::string operator()(const std::vector<double>& values) const {
    return fmt::format("{:.3g}", fmt::join(values, " "));
  }
  std::string operator()(const std::vector<std::string>& texts) const {
    return (*this)(fmt::format("{}", fmt::join(texts, " ")));
  }

  std::string operator()(const Report::Object& object) const {
    std::vector<std::vector<std::string>> rows;
    for (const auto& [key, value] : object->entries()) {
      rows.push_back({printable(key), std::visit(*this, value)});
    }
    if (rows.empty()) return "none";
    std::string text = "\n" + in_columns(rows, "  ");
    text.pop_back();
    return text;
  }

  std::string operator()(const std::vector<Report>& list) const {
    if (list.empty()) return "none";
    std::string text = fmt::format("\n{}", table_of(list));
    text.pop_back();
    return text;
  }
};

std::string csv_cell(const Report::Value& value) {
  const auto* text = std::get_if<std::string>(&value);
  if (text == nullptr) {
    const Json json = std::visit(ToJson{}, value);
    return json.is_null() ? "" : json.dump();
  }
  // Quotes do not stop a spreadsheet from running a formula; an apostrophe does.
  const std::string line = printable(*text);
  const std::size_t start = line.find_first_not_of(' ');
  std::string cell = start != line.npos && line.find_first_of("=+-@") == start ? "\"'" : "\"";
  for (const char letter : line) cell.append(letter == '"' ? 2 : 1, letter);
  return cell + '"';
}

}  // namespace

void Report::add(const Report& more) {
  entries_.insert(entries_.end(), more.entries_.begin(), more.entries_.end());
}

void Report::print(bool wants_json) const {
  if (wants_json) return print_json(*this);
  std::fputs(as_table().c_str(), stdout);
}

std::string Report::as_json() const {
  return printable(to_json(*this).dump(-1, ' ', false, Json::error_handler_t::replace)) + "\n";
}

std::string Report::as_table() const {
  std::vector<std::vector<std::string>> rows;
  rows.reserve(entries_.size());
  for (const auto& [key, value] : entries_) {
    rows.push_back({heading_of(key), std::visit(ToText{}, value)});
  }
  return in_columns(rows, "");
}

std::string table_of(const std::vector<Report>& rows) {
  if (rows.empty()) return {};
  std::vector<std::vector<std::string>> cells(rows.size() + 1);
  for (const auto& entry : rows.front().entries()) cells[0].push_back(heading_of(entry.first));
  for (std::size_t row = 0; row < rows.size(); ++row) {
    for (const auto& entry : rows[row].entries()) {
      cells[row + 1].push_back(std::visit(ToText{}, entry.second));
    }
  }
  return in_columns(cells, "  ");
}

std::string csv_of(const std::vector<Report>& rows) {
  if (rows.empty()) return {};
  const auto line_of = [](const Report& row, const auto& cell_of) {
    std::vector<std::string> cells(row.entries().size());
    std::ranges::transform(row.entries(), cells.begin(), cell_of);
    return fmt::format("{}\n", fmt::join(cells, ","));
  };
  std::string text = line_of(rows.front(), &Report::Entry::first);
  for (const Report& row : rows) {
    text += line_of(row, [](const Report::Entry& entry) { return csv_cell(entry.second); });
  }
  return text;
}

std::string heading_of(std::string key) {
  std::ranges::replace(key, '_', ' ');
  return printable(key);
}

double rounded(double value) { return std::strtod(fmt::format("{:.3g}", value).c_str(), nullptr); }

std::string digest_text(std::uint64_t digest) { return fmt::format("{:016x}", digest); }

}  // namespace pk::command
