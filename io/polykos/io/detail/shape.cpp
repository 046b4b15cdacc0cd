#include <polykos/io/detail/shape.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <limits>
#include <numeric>

#include <polykos/io/detail/text.hpp>
#include <polykos/support/error.hpp>

namespace pk::io::detail {

bool is_addressable(std::span<const Index> shape) {
  Index room = std::numeric_limits<Index>::max() / Index{sizeof(double)};
  for (const Index extent : shape) {
    if (extent < 0 || extent > room) return false;
    if (extent > 0) room /= extent;
  }
  return true;
}

Index element_count(std::span<const Index> shape) {
  return std::accumulate(shape.begin(), shape.end(), Index{1}, std::multiplies{});
}

Index row_size_of(std::span<const Index> shape) {
  return shape.empty() ? 1 : element_count(shape.subspan(1));
}

Interval whole_rows(std::span<const Index> shape, Index first_row, std::size_t count,
                    std::string_view name) {
  const auto elements = static_cast<Index>(count);
  const Index width = row_size_of(shape);
  const Index row_count = width == 0 ? 0 : elements / width;
  const Index rows = shape.empty() ? 1 : shape.front();
  if (row_count * width != elements || first_row < 0 || first_row > rows - row_count) {
    throw UsageError(
        fmt::format("{} elements from row {} are not whole rows inside {}, whose shape is {}",
                    count, first_row, name, shape_text(shape)));
  }
  return {first_row, first_row + row_count};
}

Block oriented(std::span<const Index> shape, const Block& block) {
  const bool is_along_column = shape.size() == 2 && shape[1] == 1 && block.first_row == 0 &&
                               block.rows == 1 && (block.first_column > 0 || block.columns > 1);
  return is_along_column ? Block{block.first_column, block.columns, 0, 1} : block;
}

void require_block(std::span<const Index> shape, const Block& block, std::size_t count,
                   std::string_view name) {
  const auto fits = [](Index first, Index size, Index extent) {
    return first >= 0 && size >= 0 && first <= extent - size;
  };
  const Block turned = oriented(shape, block);
  if ((shape.size() == 1 || shape.size() == 2) &&
      fits(turned.first_row, turned.rows, shape.size() == 2 ? shape.front() : 1) &&
      fits(turned.first_column, turned.columns, shape.back()) &&
      block.rows * block.columns == static_cast<Index>(count)) {
    return;
  }
  throw UsageError(fmt::format(
      "{} elements are not a block of {} x {} at ({}, {}) inside {}, whose shape is {}", count,
      block.rows, block.columns, block.first_row, block.first_column, name, shape_text(shape)));
}

Box box_of_rows(std::span<const Index> shape, Interval rows) {
  Box box{std::vector<Index>(shape.size()), {shape.begin(), shape.end()}};
  if (shape.empty()) return box;
  box.start.front() = rows.begin;
  box.extents.front() = rows.size();
  return box;
}

Box box_of_block(std::span<const Index> shape, const Block& block) {
  const auto [first_row, rows, first_column, columns] = oriented(shape, block);
  if (shape.size() == 1) return {{first_column}, {columns}};
  return {{first_row, first_column}, {rows, columns}};
}

Box leading_box(std::span<const Index> shape, Interval elements) {
  Box box{std::vector<Index>(shape.size()), std::vector<Index>(shape.size(), 1)};
  Index stride = 1;
  bool is_whole_so_far = true;
  for (std::size_t dimension = shape.size(); dimension-- > 0; stride *= shape[dimension]) {
    box.start[dimension] = elements.begin / stride % shape[dimension];
    if (!is_whole_so_far) continue;
    box.extents[dimension] =
        std::min(shape[dimension] - box.start[dimension], elements.size() / stride);
    is_whole_so_far = box.extents[dimension] == shape[dimension];
  }
  return box;
}

}  // namespace pk::io::detail
