#pragma once

#include <string>
#include <vector>

#include <polykos/runtime/detail/group_state.hpp>

namespace pk::detail {

/// Memory that is handed out in pieces and taken back all at once. It keeps its blocks, because
/// allocating and freeing stall every queue of a GPU.
class Arena {
 public:
  Arena(GroupState& group, Place place, std::string label);

  /// Always aligned alike, since a library may choose its kernel by an address.
  void* take(Index bytes);
  /// Whether the piece at `next` follows the one that ends at `end` in one block, so that a copy
  /// may span both.
  bool are_adjacent(const std::byte* end, const std::byte* next) const;
  /// No queued work may still use the pieces.
  void reset();

 private:
  struct Block {
    BufferPtr buffer;
    Index used = 0;
  };

  GroupState* group_;
  Place place_;
  std::string label_;
  std::vector<Block> blocks_;
  Index capacity_ = 0;
  Index most_used_ = 0;
};

}  // namespace pk::detail
