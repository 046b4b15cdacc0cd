#pragma once

#include <string_view>
#include <vector>

#include <polykos/io/detail/shape.hpp>
#include <polykos/io/hdf5/hdf5.hpp>

namespace pk::io::detail {

/// An open dataset of plain numbers.
struct Dataset {
  Handle handle;
  ElementType type = ElementType::float64;
  std::vector<Index> shape;
  bool is_complex = false;

  Interval whole_rows(Index first_row, std::size_t count, std::string_view name) const {
    return detail::whole_rows(shape, first_row, count, name);
  }
  void require_block(const Block& block, std::size_t count, std::string_view name) const {
    detail::require_block(shape, block, count, name);
  }
};

/// The extents of an open dataset: {0} for HDF5's null dataspace. Call under the lock.
std::vector<Index> shape_of(hid_t dataset);

/// The pair of dataspaces that transfers at least one element. Build it under the lock.
struct RowSelection {
  RowSelection(hid_t dataset, const Box& box);
  RowSelection(const Dataset& dataset, Interval rows);
  RowSelection(const Dataset& dataset, const Block& block);

  Handle in_file;
  Handle in_memory;
};

}  // namespace pk::io::detail
