#pragma once

#include <set>

#include <polykos/io/checkpoint/file.hpp>

namespace pk::io::detail {

/// With the extents that an array has now.
CheckpointLayout current_layout(const CheckpointItem& item);

/// Throws InputError, naming the difference, unless the file has these parameters and items.
void require_same_run(const CheckpointFile& file, const CheckpointParameters& parameters,
                      const std::set<std::string>& changeable,
                      const std::vector<CheckpointItem>& items);

/// Fills the item from the file, a slab at a time, however it is split. All ranks call
/// it, and each reads its own part.
void load(const CheckpointFile& file, const CheckpointItem& item);

}  // namespace pk::io::detail
