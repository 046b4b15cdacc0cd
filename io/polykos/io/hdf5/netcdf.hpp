#pragma once

#include <string>

#include <polykos/io/detail/source.hpp>
#include <polykos/io/hdf5/hdf5.hpp>

// How netCDF-4 keeps its variables and dimensions in HDF5. Call under the lock.
namespace pk::io::detail {

/// Stands before the name of a variable that is named like a dimension, but is not its coordinate.
inline constexpr std::string_view non_coordinate_prefix = "_nc4_non_coord_";

/// An element of a dimension scale's `REFERENCE_LIST`, and its type.
struct ScaleUse {
  hobj_ref_t variable;
  int axis;
};
Handle scale_use_type();

/// The first dimension scale of each axis, invalid where there is none. Empty if none is attached.
std::vector<Handle> scales_of(hid_t variable);

/// Whether the dataset or its file has netCDF's own attributes.
bool has_netcdf_marks(hid_t dataset);

/// Whether the dataset only stands for a dimension, and has no values.
bool is_bare_dimension(hid_t dataset);

/// The shape that netCDF reports. An unlimited dimension is as long as its longest variable, while
/// each dataset is only as long as what was written to it.
std::vector<Index> netcdf_shape(hid_t dataset);

/// The floats of `inner`, with NaN wherever `shape` is larger.
std::unique_ptr<Source> padded(std::unique_ptr<Source> inner, std::vector<Index> shape);

}  // namespace pk::io::detail
