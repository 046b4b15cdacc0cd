#include "command/workloads/positions.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <polykos/io/format.hpp>
#include <polykos/io/text_table.hpp>
#include <polykos/support/error.hpp>
#include <polykos/support/text.hpp>

namespace pk::command {
namespace {

std::vector<io::Reader> open_named_pair(const std::string& location,
                                        const io::ReadOptions& options) {
  const std::size_t comma = location.rfind(',');
  std::vector<io::Reader> pair;
  pair.emplace_back(location.substr(0, comma), options);
  pair.emplace_back(location.substr(0, location.rfind(':') + 1) + location.substr(comma + 1),
                    options);
  for (const io::Reader& coordinate : pair) coordinate.require_rank(1);
  if (pair[0].size() == pair[1].size()) return pair;
  throw InputError(fmt::format("{} has {} values and {} has {}; give both coordinates of each step",
                               pair[0].name(), pair[0].size(), pair[1].name(), pair[1].size()));
}

std::vector<io::Reader> open_table_pair(const io::Location& where, const io::ReadOptions& options) {
  const io::TextTable table(where, options);
  std::vector<std::size_t> numeric;
  std::vector<std::string> names;
  for (std::size_t column = 0; column < table.columns().size(); ++column) {
    if (!table.columns()[column].is_numeric) continue;
    numeric.push_back(column);
    names.push_back(table.columns()[column].name);
  }
  if (numeric.size() == 2) return table.read(numeric);
  throw InputError(printable(fmt::format(
      "tracking needs two numeric columns, and {} has {}{}", where.file.native(), names.size(),
      names.size() < 2 ? "; give x and y on each line"
                       : fmt::format("; name two, as in {}:{},{}", where.file.native(),
                                     names.end()[-2], names.back()))));
}

}  // namespace

std::vector<io::Reader> open_positions(const std::string& location,
                                       const io::ReadOptions& options) {
  const io::Location where = io::parse_location(location);
  if (!where.dataset.empty() && location.find(',', location.rfind(':')) != std::string::npos) {
    return open_named_pair(location, options);
  }
  if (where.dataset.empty() && io::format_of(where) == io::Format::table) {
    return open_table_pair(where, options);
  }
  std::vector<io::Reader> whole;
  const std::vector<Index>& shape = whole.emplace_back(location, options).shape();
  if (shape.size() == 2 && shape[1] == 2) return whole;
  throw InputError(fmt::format("{} has shape ({}), and tracking needs steps x 2; {}",
                               whole[0].name(), fmt::join(shape, ", "),
                               shape.size() == 2 && shape[0] == 2
                                   ? "transpose it"
                                   : "give x and y in each row, or name two series as FILE:X,Y"));
}

std::vector<double> read_interleaved(const std::vector<io::Reader>& inputs) {
  std::vector<double> all;
  for (std::size_t which = 0; which < inputs.size(); ++which) {
    const std::vector<double> values = inputs[which].read_all<double>();
    all.resize(values.size() * inputs.size());
    for (std::size_t k = 0; k < values.size(); ++k) all[k * inputs.size() + which] = values[k];
  }
  return all;
}

}  // namespace pk::command
