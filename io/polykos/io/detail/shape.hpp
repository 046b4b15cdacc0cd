#pragma once

#include <span>
#include <string_view>
#include <vector>

#include <polykos/io/block.hpp>
#include <polykos/support/index.hpp>

// Parts of a dataset in C order. Each UsageError calls the dataset `name`.
namespace pk::io::detail {

using pk::detail::Interval;

/// Whether no extent is negative, and the size in bytes fits an Index for every element type.
bool is_addressable(std::span<const Index> shape);

Index element_count(std::span<const Index> shape);
/// The elements in a row along the first dimension. A scalar is one row.
Index row_size_of(std::span<const Index> shape);

/// The rows that `count` elements cover. Throws UsageError unless they are whole rows inside.
Interval whole_rows(std::span<const Index> shape, Index first_row, std::size_t count,
                    std::string_view name);

/// Turns a block that takes a dataset of N x 1 for a single row into the column that it is.
Block oriented(std::span<const Index> shape, const Block& block);
/// Throws UsageError unless the block lies inside the dataset and has `count` elements.
void require_block(std::span<const Index> shape, const Block& block, std::size_t count,
                   std::string_view name);

struct Box {
  std::vector<Index> start;
  std::vector<Index> extents;
};

Box box_of_rows(std::span<const Index> shape, Interval rows);
Box box_of_block(std::span<const Index> shape, const Block& block);
/// The largest box that holds the first of these elements, and only ones that follow it unbroken.
Box leading_box(std::span<const Index> shape, Interval elements);

}  // namespace pk::io::detail
