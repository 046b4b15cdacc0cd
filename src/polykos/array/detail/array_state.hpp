#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <polykos/array/detail/resource.hpp>
#include <polykos/array/detail/shards.hpp>

namespace pk::detail {

/// What an array keeps on each device for one ghost plan.
struct GhostCopies {
  std::vector<BufferPtr> outboxes;
  std::vector<BufferPtr> ghosts;
  bool is_fresh = false;
};

/// An array of any element type and rank, and what is known about its copies.
class ArrayState final : public Resource {
 public:
  /// Filled with zero bytes, and split by the group's balance if no decomposition is given.
  ArrayState(const Group& group, const std::string& name, const ArrayShape& shape,
             Index element_bytes, Halo halo,
             const std::optional<Decomposition>& decomposition = {});

  const ArrayShape& shape() const { return shape_; }
  const Extents& extents() const { return shape_.extents; }
  Index rows() const { return shape_.rows(); }
  Index row_size() const { return shape_.row_size(); }
  Index size() const { return rows() * row_size(); }
  /// Whether it is a field of one dimension that holds a grid's rows end to end.
  bool is_flat() const { return shape_.rank == 1 && partition().rule().family.unit > 1; }
  /// The elements of one device's shard.
  Box box_on(DeviceId device) const { return shards_.box_on(device); }
  Index element_bytes() const { return element_bytes_; }
  Index row_bytes() const { return row_size() * element_bytes_; }
  Halo halo() const { return halo_; }
  const Shards& shards() const { return shards_; }
  const Decomposition& decomposition() const { return shards_.decomposition(); }
  /// Throws UsageError for boxes.
  const Partition& partition() const { return shards_.partition(); }
  /// Installs shards that hold the same values under another partition.
  void replace_shards(Shards shards);
  /// Installs shards that may have another number of rows, and with them another halo.
  void reshape(Shards shards, Halo halo);
  /// The rows of halo that its shards have memory for. A stencil may need more than was declared.
  Index halo_room() const { return shards_.halo_room(); }
  /// Shards like its own for a stencil's other step, made at the first call, with any values.
  const Shards& spare();
  void drop_spare() { spare_.reset(); }

  /// Some rows with the halo on both sides, as far as the array has one.
  Interval widened(Interval some) const;
  /// A device's own rows and its halos.
  Interval reach_on(DeviceId device) const;
  /// The elements that a kernel may use on a device, where it runs over `some` of its own.
  Box reach(Mode mode, DeviceId device, Box some) const;
  /// Simulated devices: sums up the values that some of a device's elements have when it is called.
  std::function<std::size_t()> checksum(DeviceId device, const Box& box) const;
  /// The whole array on each device, made at the first call. Empty on one device.
  const std::vector<BufferPtr>& replicas();
  Region replica_region(DeviceId device, Interval some) const;
  bool has_replicas() const { return !replicas_.empty(); }
  /// Pinned memory through which devices without peer access read a shard, or part of one.
  Region pinned_copy(DeviceId device, Index bytes);

  /// By the number of the plan.
  std::map<std::uint64_t, GhostCopies>& ghost_copies() { return ghost_copies_; }

  bool is_halo_fresh() const { return is_halo_fresh_; }
  void mark_halo_fresh() { is_halo_fresh_ = is_halo_unread_ = true; }
  /// Returns whether this kernel is the first to read it since its exchange.
  bool mark_halo_read() { return std::exchange(is_halo_unread_, false); }
  void mark_replicas_fresh() { are_replicas_fresh_ = true; }
  /// Throws UsageError, naming the call to add, if a kernel would read stale values.
  void require_fresh(const ViewSpec& spec, const std::string& kernel) const;

  /// Simulated devices: queues the poisoning of stale halos, for a kernel that is about to read.
  void poison_stale_halos() const;

  ArrayState* as_array() override { return this; }
  Window window(const ViewSpec& spec, DeviceId device, Interval some) const override;
  void mark_written() override;

 private:
  void poison(DeviceId device, Interval some) const;
  void poison_beyond(Index width) const;
  void warn_of_uneven_cuts() const;
  void warn_of_uneven_boxes() const;

  ArrayShape shape_;
  Index element_bytes_;
  Halo halo_;
  Shards shards_;
  std::vector<BufferPtr> replicas_;
  std::map<int, BufferPtr> pinned_copies_;
  std::map<std::uint64_t, GhostCopies> ghost_copies_;
  bool is_halo_fresh_ = false;
  bool is_halo_unread_ = false;
  bool are_replicas_fresh_ = false;
  std::optional<Shards> spare_;
};

/// A new array as a program declares it: on the grid that `along` gives, or with `rows`.
std::shared_ptr<ArrayState> declared_array(const Group& group, const std::string& name,
                                           const ArrayShape& shape, Index element_bytes, Halo halo,
                                           const Along& along,
                                           const std::optional<Partition>& rows);

}  // namespace pk::detail
