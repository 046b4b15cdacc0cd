#include <algorithm>
#include <functional>
#include <utility>

#include <polykos/farm/detail/arena.hpp>

namespace pk::detail {
namespace {

constexpr Index alignment = 256;
constexpr Index smallest_block = Index{1} << 20;
/// Blocks double up to here. A larger one is just the size of its piece.
constexpr Index largest_shared_block = Index{16} << 20;

}  // namespace

Arena::Arena(GroupState& group, Place place, std::string label)
    : group_(&group), place_(place), label_(std::move(label)) {}

void* Arena::take(Index bytes) {
  const Index padded = divide_up(bytes, alignment) * alignment;
  auto block = std::ranges::find_if(
      blocks_, [&](const Block& known) { return known.buffer->size() - known.used >= padded; });
  if (block == blocks_.end()) {
    // Idle blocks are too small for this piece, and would pile up as the tasks grow.
    std::erase_if(blocks_, [&](const Block& known) {
      const bool is_outgrown = known.used == 0 && capacity_ > 2 * most_used_;
      if (is_outgrown) capacity_ -= known.buffer->size();
      return is_outgrown;
    });
    const Index usual = std::clamp(capacity_, smallest_block, largest_shared_block);
    blocks_.push_back({group_->allocate(place_, std::max(padded, usual), label_)});
    block = std::prev(blocks_.end());
    capacity_ += block->buffer->size();
  }
  return block->buffer->data() + std::exchange(block->used, block->used + padded);
}

bool Arena::are_adjacent(const std::byte* end, const std::byte* next) const {
  return std::ranges::any_of(blocks_, [&](const Block& block) {
    const std::byte* first = block.buffer->data();
    const std::less_equal<> is_in_order;
    return is_in_order(first + 1, end) && is_in_order(end, next) &&
           is_in_order(next, first + block.used - 1) && next - end < alignment;
  });
}

void Arena::reset() {
  Index used = 0;
  for (Block& block : blocks_) used += std::exchange(block.used, 0);
  most_used_ = std::max(most_used_, used);
}

}  // namespace pk::detail
