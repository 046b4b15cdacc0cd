#include <polykos/io/hdf5/dataset.hpp>

#include <algorithm>

namespace pk::io::detail {

std::vector<Index> shape_of(hid_t dataset) {
  const Handle space(H5Dget_space(dataset));
  if (H5Sget_simple_extent_type(space.id()) == H5S_NULL) return {0};
  std::vector<hsize_t> extents(
      static_cast<std::size_t>(std::max(0, H5Sget_simple_extent_ndims(space.id()))));
  H5Sget_simple_extent_dims(space.id(), extents.data(), nullptr);
  return {extents.begin(), extents.end()};
}

RowSelection::RowSelection(hid_t dataset, const Box& box) : in_file(H5Dget_space(dataset)) {
  const std::vector<hsize_t> start(box.start.begin(), box.start.end());
  const std::vector<hsize_t> extents(box.extents.begin(), box.extents.end());
  if (!extents.empty()) {
    H5Sselect_hyperslab(in_file.id(), H5S_SELECT_SET, start.data(), nullptr, extents.data(),
                        nullptr);
  }
  // Equal shapes on both sides keep HDF5 from mapping chunks element by element.
  in_memory = Handle(H5Screate_simple(static_cast<int>(extents.size()), extents.data(), nullptr));
}

RowSelection::RowSelection(const Dataset& dataset, Interval rows)
    : RowSelection(dataset.handle.id(), box_of_rows(dataset.shape, rows)) {}

RowSelection::RowSelection(const Dataset& dataset, const Block& block)
    : RowSelection(dataset.handle.id(), box_of_block(dataset.shape, block)) {}

}  // namespace pk::io::detail
