#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include <polykos/io/hdf5/output_driver.hpp>

namespace pk::io::detail {

struct EvenAxis {
  double origin = 0;
  double spacing = 1;
};

/// Nothing unless the coordinates are evenly spaced. No coordinates stand for the index.
std::optional<EvenAxis> as_even(std::span<const double> coordinates);

/// Adds the group `/VTKHDF`, whose virtual dataset stands for this one. Call under the lock.
void write_vtk_image(const OutputDriver& driver, hid_t file, const std::string& dataset,
                     const std::vector<std::vector<double>>& axes);

}  // namespace pk::io::detail
