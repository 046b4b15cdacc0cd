#pragma once

#include <set>

#include <polykos/io/checkpoint/file.hpp>

namespace pk::io::detail {

/// Throws InputError, naming the difference, unless the file has these parameters and items.
void require_same_run(const CheckpointFile& file, const CheckpointParameters& parameters,
                      const std::set<std::string>& changeable,
                      const std::vector<CheckpointItem>& items);

/// Fills the item from the file, a slab of rows at a time, however it is split. All ranks call
/// it, and each reads its own rows.
void load(const CheckpointFile& file, const CheckpointItem& item);

}  // namespace pk::io::detail
