#include <algorithm>
#include <cstring>
#include <iterator>

#include <polykos/backend/detail/box_copy.hpp>

namespace pk::detail {

void BoxCopy::add(Axis axis) {
  if (axis.count == 1) return;
  int place = axis_count++;
  for (; place > 0 && axes[place - 1].to_stride > axis.to_stride; --place) {
    axes[place] = axes[place - 1];
  }
  axes[place] = axis;
}

void BoxCopy::merge_runs() {
  while (axis_count > 0 && axes[0].to_stride == run_bytes && axes[0].from_stride == run_bytes) {
    run_bytes *= axes[0].count;
    std::shift_left(std::begin(axes), std::end(axes), 1);
    --axis_count;
  }
}

Index BoxCopy::bytes() const {
  Index total = run_bytes;
  for (int axis = 0; axis < axis_count; ++axis) total *= axes[axis].count;
  return total;
}

void BoxCopy::run_on_host(void* to, const void* from) const {
  const Index runs = run_bytes == 0 ? 0 : bytes() / run_bytes;
  for (Index run = 0; run < runs; ++run) {
    const Offsets at = offsets_of(run);
    std::memcpy(static_cast<std::byte*>(to) + at.to, static_cast<const std::byte*>(from) + at.from,
                run_bytes);
  }
}

}  // namespace pk::detail
