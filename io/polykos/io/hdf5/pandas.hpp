#pragma once

#include <string>
#include <vector>

#include <polykos/io/hdf5/hdf5.hpp>

// How pandas' to_hdf lays out a frame or a series. Call under the lock.
namespace pk::io::detail {

bool is_pandas_group(hid_t group);

/// Whether the dataset, which `name` opens in the file, holds an index or the names of columns.
bool is_pandas_axis(hid_t file, const std::string& name);

/// Whether the dataset's one value only stands in for an array that has none.
bool is_pandas_placeholder(hid_t dataset);

/// Whether a field of a table, given with its colon, holds the codes of categories.
bool holds_pandas_codes(hid_t dataset, const std::string& field);

/// The names of the columns in a frame's dataset such as "/frame/block0_values"; else nothing.
std::vector<std::string> pandas_columns(hid_t file, const std::string& name);

}  // namespace pk::io::detail
