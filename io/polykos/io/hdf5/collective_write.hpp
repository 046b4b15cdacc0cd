#pragma once

#include <functional>
#include <span>
#include <string>

#include <polykos/io/detail/shape.hpp>
#include <polykos/io/file/shared_file.hpp>

namespace pk::io::detail {

/// Whether this build has parallel HDF5.
bool can_write_collectively();

/// Writes each rank's boxes of a dataset as hyperslabs, through MPI-IO, which joins the short runs
/// of neighbouring ranks into long ones. `values(k)` gives those of box k, in C order. All ranks
/// call it, and all throw if one does. False, with nothing written, if MPI-IO cannot open the file.
///
/// It blocks the MPI calls of other threads, so saves and frames, which run beside the steps, do
/// not use it.
bool write_collectively(const Ranks& ranks, const SharedFile& file, const std::string& dataset,
                        std::span<const Box> boxes,
                        const std::function<std::span<const std::byte>(std::size_t)>& values);

}  // namespace pk::io::detail
