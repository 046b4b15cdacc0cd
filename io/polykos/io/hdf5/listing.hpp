#pragma once

#include <optional>

#include <polykos/io/hdf5/stored_type.hpp>
#include <polykos/io/hdf5_file.hpp>
#include <polykos/io/location.hpp>

// What an open file holds. Call under the lock.
namespace pk::io::detail {

/// The numbers in an open dataset. Those that only stand for something else do not count:
/// MATLAB's text and objects, netCDF's bare dimensions and pandas' categories.
std::vector<StoredNumbers> numbers_of(hid_t dataset);

/// The dataset, followed by its numeric fields.
std::vector<Item> items_of_dataset(hid_t dataset, const std::string& name);

/// The datasets and matrices at or below a group, by name, without the writers' private ones.
std::vector<Item> items_below(hid_t file, const Location& group);

/// As `Hdf5File::attributes` gives them.
std::vector<Attribute> attributes_of(hid_t object);

/// Where a soft or external link points; nothing for a hard link.
std::optional<std::string> link_target(hid_t file, const std::string& name);

}  // namespace pk::io::detail
