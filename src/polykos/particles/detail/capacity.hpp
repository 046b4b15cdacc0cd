#pragma once

#include <span>
#include <string_view>

#include <polykos/array/detail/array_state.hpp>

// Memory with room to spare. A call secures all that it needs before it changes any array.
namespace pk::detail {

using Arrays = std::span<ArrayState* const>;
/// A region for each of this rank's devices.
struct Regions : PerDevice<Region> {
  explicit Regions(const GroupState& group) : PerDevice(group.local_devices()) {}
};

/// Throws UsageError unless the arrays are distinct, can be reordered, and have the first's split.
void require_alike(Arrays arrays, std::string_view call);
/// Throws UsageError for an array whose row count something else depends on.
void require_resizable(const ArrayState& array, std::string_view call);
/// The array's own if it has so many rows, and otherwise one by the group's balance.
Partition partition_for(const ArrayState& array, Index rows);

/// An array's next rows and halo. Making it allocates whatever its buffers lack.
class Reshaping {
 public:
  Reshaping(ArrayState& array, const Partition& partition, Halo halo);
  Reshaping(ArrayState& array, Index rows)
      : Reshaping(array, partition_for(array, rows), array.halo()) {}

  ArrayState& array() const { return *array_; }
  const Partition& partition() const { return next_.partition(); }
  /// Whether the rows that it keeps are already in their places. All ranks get one answer.
  bool is_in_place() const;
  /// Unless it is in place, the array's values are unspecified afterwards.
  void install() const;

 private:
  ArrayState* array_;
  Halo halo_;
  Shards next_;
};

/// Shards like the array's, whose buffers would also hold `most` and so many rows more. They are
/// its own where those are large enough.
Shards shards_with_room(const ArrayState& array, const Partition& most, Index more);

/// Gives the array these rows, with unspecified values.
void set_rows(ArrayState& array, const Partition& partition);

/// Makes all later uses of the buffer follow all earlier ones, whatever planes they see in it.
void emit_turnover(GroupState& group, const BufferPtr& buffer);

/// A size that stays the same while `bytes` changes a little.
Index steady_size(Index bytes);

/// Hands out parts of a device's workspace, one after another.
class WorkspaceParts {
 public:
  /// Without a region, it only adds up the sizes.
  explicit WorkspaceParts(Region room = {}) : room_(std::move(room)) {}
  Region take(Index bytes);
  Index used() const { return used_; }

 private:
  Region room_;
  Index used_ = 0;
};

/// The group's workspace on one device.
Region workspace_on(GroupState& group, DeviceId device, Index bytes);

}  // namespace pk::detail
