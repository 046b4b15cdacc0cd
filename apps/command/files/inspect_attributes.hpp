#pragma once

#include <filesystem>
#include <string>

#include <polykos/io/hdf5_file.hpp>

#include "command/common/report.hpp"

namespace pk::command {

/// Those of a dataset or group under this key, or nothing if it has none. A list of one is that
/// value.
Report attribute_report(const std::string& key, const io::Hdf5File& file, const std::string& name);

/// `workload`, `step` and `parameters`. Nothing unless the file is a checkpoint, and a warning if
/// it is a damaged one.
Report checkpoint_report(const std::filesystem::path& path);

}  // namespace pk::command
