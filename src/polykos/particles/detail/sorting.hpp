#pragma once

#include <memory>
#include <optional>

#include <polykos/particles/detail/key_type.hpp>
#include <polykos/particles/detail/migration.hpp>

namespace pk::detail {

struct PermutationState {
  explicit PermutationState(const Group& devices)
      : group(devices),
        migration(*Internals::state(group)),
        lists(Internals::state(group)->local_devices()) {}

  Group group;
  /// The name of the keys that it sorted.
  std::string name;
  /// Unset if the last sort into it failed.
  std::optional<Partition> partition;
  Migration migration;
  /// What holds the migration's lists.
  PerDevice<BufferPtr> lists;
};

/// The first array holds the keys. `kept` may be null.
void sort_by_key(Arrays arrays, KeyType type, PermutationState* kept);
void permute(const PermutationState* permutation, Arrays arrays);

/// A bound on the workspace that sorting takes for each row, where no array has longer rows.
Index sort_room_a_row(Index row_bytes);

}  // namespace pk::detail
