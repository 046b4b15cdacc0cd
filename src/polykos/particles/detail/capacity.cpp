#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <limits>

#include <polykos/array/split.hpp>
#include <polykos/particles/detail/capacity.hpp>

namespace pk::detail {
namespace {

BufferPtr buffer_with_room(const ArrayState& array, DeviceId device, Index bytes) {
  const BufferPtr& present = array.shards().buffer(device);
  if (present->size() >= bytes) return present;
  try {
    return array.group_state().allocate({device}, bytes + bytes / 4, array.name());
  } catch (const MemoryError&) {
    return array.group_state().allocate({device}, bytes, array.name());
  }
}

/// Those of a field with so many rows. A field that only comes near that size by chance is not
/// taken for kin, or the order of sums would depend on the sizes that a run has passed through.
Partition cuts_of_fields(const Group& group, Index rows) {
  for (const auto& [id, resource] : Internals::state(group)->resources()) {
    const ArrayState* field = resource->as_array();
    if (field == nullptr || field->hooks() == nullptr || field->shape().is_boxes()) continue;
    const Partition& cuts = field->partition();
    if (cuts.rows() == rows && cuts.is_in_family() && cuts.rule().family.unit == 1) return cuts;
  }
  return {SplitRule{.rows = rows, .family = {std::max<Index>(rows, 1)}}, group.balance()};
}

}  // namespace

void require_alike(Arrays arrays, std::string_view call) {
  const ArrayState& first = *arrays.front();
  for (const ArrayState* array : arrays) {
    first.require_same_group(*array, call);
    if (std::ranges::count(arrays, array) > 1) {
      throw UsageError(fmt::format("{}: '{}' is given twice", call, array->name()));
    }
    if (array->rows() != first.rows()) {
      throw UsageError(fmt::format("{}: '{}' has {} rows, and '{}' has {}", call, first.name(),
                                   first.rows(), array->name(), array->rows()));
    }
    if (!array->partition().is_cut_like(first.partition())) {
      throw UsageError(
          fmt::format("{}: '{}' and '{}' are split differently; make both from one pk::Split, or "
                      "call pk::redistribute",
                      call, first.name(), array->name()));
    }
  }
  for (const DeviceId device : first.group_state().ids()) {
    const Index rows = first.partition().rows_of(device).size();
    if (rows <= std::numeric_limits<std::int32_t>::max()) continue;
    throw UsageError(
        fmt::format("{}: device {} has {} rows of '{}', and can reorder fewer than 2^31; use more "
                    "devices",
                    call, device.index, rows, first.name()));
  }
}

void require_resizable(const ArrayState& array, std::string_view call) {
  array.group_state().require_outside_step("changes the rows of", array.name());
  const Partition& partition = array.partition();
  if (partition.rule().family.unit > 1) {
    throw UsageError(fmt::format(
        "{}: '{}' is pk::Flat or made of pk::Blocks, so its rows are fixed", call, array.name()));
  }
  if (partition.is_ragged() || partition.rule().costs) {
    throw UsageError(
        fmt::format("{}: '{}' has a RowMap's rows, which are fixed", call, array.name()));
  }
}

Partition partition_for(const ArrayState& array, Index rows) {
  if (rows == array.rows()) return array.partition();
  box_of({rows, array.row_size()}, fmt::format("array '{}'", array.name()));
  if (array.partition().is_in_family()) return cuts_of_fields(array.group(), rows);
  SplitRule rule = array.partition().rule();
  rule.rows = rows;
  return {rule, array.group().balance()};
}

Reshaping::Reshaping(ArrayState& array, const Partition& partition, Halo halo)
    : array_(&array),
      halo_(halo),
      next_(
          array.group_state(),
          [&](DeviceId device, Index bytes) { return buffer_with_room(array, device, bytes); },
          partition,
          [&] {
            ArrayShape shape = array.shape();
            shape.extents[shape.split] = partition.rows();
            return shape;
          }(),
          array.element_bytes(),
          halo.width == array.halo().width ? array.halo_room() : halo.width) {}

bool Reshaping::is_in_place() const {
  const Shards& now = array_->shards();
  if (next_.margin() != now.margin()) return false;
  if (partition() == now.partition()) return true;
  return array_->group().size() == 1 && array_->shape().planes() == 1 &&
         next_.buffer({0}) == now.buffer({0});
}

void Reshaping::install() const {
  const bool changes = partition() != array_->partition() || halo_.width != array_->halo().width ||
                       halo_.ends != array_->halo().ends;
  if (!changes) return array_->mark_written();
  for (const DeviceId device : array_->group().local_devices()) {
    if (array_->shape().planes() > 1) emit_turnover(array_->group_state(), next_.buffer(device));
  }
  array_->reshape(next_, halo_);
}

Shards shards_with_room(const ArrayState& array, const Partition& most, Index more) {
  // Planes are padded to a line of this many elements.
  constexpr Index padding = 32;
  const auto memory = [&](DeviceId device, Index bytes) {
    const Index rows = most.rows_of(device).size() + more + 2 * array.shards().margin();
    const Index extra = array.shape().planes() * padding * array.element_bytes() + 256;
    bytes = std::max(bytes, rows * array.row_bytes() + extra);
    const BufferPtr& present = array.shards().buffer(device);
    return present->size() >= bytes ? present
                                    : array.group_state().allocate({device}, bytes, array.name());
  };
  return {array.group_state(),   memory,           array.partition(), array.shape(),
          array.element_bytes(), array.halo_room()};
}

void set_rows(ArrayState& array, const Partition& partition) {
  Reshaping(array, partition, array.halo()).install();
}

void emit_turnover(GroupState& group, const BufferPtr& buffer) {
  group.emit({{buffer->place().device},
              "polykos turnover",
              {{whole(buffer), Usage::write}},
              Work([](const Space& /*space*/) {})});
}

Index steady_size(Index bytes) {
  const auto step =
      static_cast<Index>(std::bit_ceil<std::uint64_t>(std::max<Index>(bytes / 32, 256)));
  return divide_up(bytes, step) * step;
}

Region WorkspaceParts::take(Index bytes) {
  constexpr Index alignment = 256;
  const Index begin = used_;
  used_ += divide_up(bytes, alignment) * alignment;
  return room_.part(begin, bytes);
}

Region workspace_on(GroupState& group, DeviceId device, Index bytes) {
  return group.scratch().workspace(device, steady_size(bytes));
}

}  // namespace pk::detail
