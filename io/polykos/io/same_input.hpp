#pragma once

#include <filesystem>
#include <span>

#include <polykos/comm/ranks.hpp>
#include <polykos/io/reader.hpp>

// Ranks that each read a part of their own copy of an input would give the result of no copy. All
// ranks make these calls together.
namespace pk::io {

/// Whether every rank's paths lead to the very files that rank 0's do, as on a shared file system.
bool are_shared(const Ranks& ranks, std::span<const std::filesystem::path> files);

/// Throws InputError on all ranks unless their readers give the same type, shape and values. If
/// they do not share the file, each reads all of its own, a little at a time.
void require_same_input(const Ranks& ranks, const Reader& reader);

}  // namespace pk::io
