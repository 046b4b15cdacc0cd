#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include <polykos/solve/input.hpp>
#include <polykos/solve/settings.hpp>
#include <polykos/workload/digest.hpp>

namespace pk::solve::detail {
namespace {

struct Part {
  Index first = 0;
  Index columns = 1;
  bool is_matrix = false;
};

Part part_of(const std::vector<Index>& shape, Index rows, Place place, const std::string& what) {
  const bool is_for_each_member =
      place.members > 0 && shape.size() >= 2 && shape[0] == place.members && shape[1] == rows;
  const std::vector<Index> own(shape.begin() + (is_for_each_member ? 1 : 0), shape.end());
  const Index rows_before = is_for_each_member ? place.member * rows : 0;
  if (own == std::vector{rows}) return {rows_before};
  if (own.size() == 2 && own[0] == rows && own[1] > 0) return {rows_before * own[1], own[1], true};
  if (own == std::vector<Index>{1, rows}) return {rows_before};
  const std::string found = shape.size() == 1 ? fmt::format("{} values", shape[0])
                                              : fmt::format("shape ({})", fmt::join(shape, ", "));
  const std::string for_stack =
      place.members > 0 ? fmt::format(", with or without {} in front", place.members) : "";
  throw Unsuitable(Status::wrong_shape,
                   fmt::format("the matrix has {0} rows, but {1} has {2}; it needs the shape ({0}) "
                               "or ({0}, k){3}",
                               rows, what, found, for_stack));
}

void require_finite(std::span<const double> values, Index first, const std::string& name) {
  const auto bad = std::ranges::find_if(values, [](double value) { return !std::isfinite(value); });
  if (bad == values.end()) return;
  throw InputError(fmt::format("{} holds {} at index {}; every value must be finite", name, *bad,
                               first + (bad - values.begin())));
}

Columns transposed(std::span<const double> by_rows, Index rows, const Part& part) {
  Columns columns{part.columns, part.is_matrix, std::vector<double>(rows * part.columns)};
  for (Index row = 0; row < rows; ++row) {
    for (Index column = 0; column < part.columns; ++column) {
      columns.values[column * rows + row] = by_rows[row * part.columns + column];
    }
  }
  return columns;
}

}  // namespace

Given::Given(const std::string& location, const io::ReadOptions& options) : name(location) {
  const io::Reader reader(location, options);
  shape = reader.shape();
  if (std::ranges::count(shape, 1) + 1 >= std::ssize(shape)) shape = {reader.size()};
  if (shape.size() > 3) {
    throw InputError(fmt::format("{} has {} dimensions; give a vector, n x k, or a stack of either",
                                 location, shape.size()));
  }
  values = reader.read_all<double>();
  require_finite(values, 0, location);
}

std::uint64_t Given::digest() const {
  std::uint64_t sum = workload::detail::digest_of({values});
  for (Index k = 1; k < std::ssize(shape); ++k) sum += workload::detail::digest_term(-k, shape[k]);
  return sum;
}

Columns columns_of(const Given& given, Index rows, Place place, const std::string& what) {
  const Part part = part_of(given.shape, rows, place, what);
  return transposed(std::span(given.values).subspan(part.first), rows, part);
}

Columns columns_of(const io::Reader& reader, Index rows, Place place, const std::string& what) {
  const Part part = part_of(reader.shape(), rows, place, what);
  std::vector<double> values;
  if (rows * part.columns == reader.size()) {
    values = reader.read_all<double>();
  } else {
    values.resize(rows * part.columns);
    reader.read_flat<double>(part.first, values);
  }
  require_finite(values, part.first, reader.name());
  return transposed(values, rows, part);
}

}  // namespace pk::solve::detail
