#pragma once

#include <string>
#include <vector>

#include <polykos/io/hdf5/output_driver.hpp>
#include <polykos/io/labels.hpp>

namespace pk::io::detail {

/// Does the work of `Writer::label`. Call under the lock.
void copy_labels(const OutputDriver& driver, hid_t file, const std::vector<std::string>& datasets,
                 const Labels& labels);

}  // namespace pk::io::detail
