#pragma once

#include <filesystem>
#include <string>
#include <vector>

// Larger inputs for weak scaling. Each function writes `file`, and returns how to name it as input.
#include <polykos/io/read_options.hpp>

namespace pk::command {

/// The dataset `copies` times over, along its first dimension. One of less than `least_rank` is
/// taken as a single row.
std::string stack_dataset(const std::string& location, const io::ReadOptions& options, int copies,
                          std::size_t least_rank, const std::filesystem::path& file);

/// Each matrix `copies` times, under new names.
std::string copy_matrices(const std::vector<std::string>& locations, int copies,
                          const std::filesystem::path& file);

}  // namespace pk::command
