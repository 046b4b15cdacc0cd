#pragma once

#include <cstring>
#include <memory>
#include <string>
#include <vector>

#include <polykos/array/detail/array_state.hpp>
#include <polykos/array/split.hpp>

namespace pk::detail {

using IndexReader = Index (*)(const std::byte*);

template <class I>
Index index_reader(const std::byte* element) {
  I index{};
  std::memcpy(&index, element, sizeof(I));
  return static_cast<Index>(index);
}

/// The state behind Ghosts. A device's ghosts are in the order of their rows, so those from one
/// owner lie together.
class GhostPlan final : public Resource {
 public:
  struct OnDevice {
    /// Of GhostEntry.
    BufferPtr table;
    /// The global rows that this device sends: those for one reader after those for another.
    BufferPtr sent_rows;
    Index sent_count = 0;
  };

  /// Positions `sent` of the owner's list are the reader's ghosts `slots`. Only the sizes are
  /// known of an end on another rank.
  struct Link {
    DeviceId owner;
    Interval sent;
    DeviceId reader;
    Interval slots;
  };

  GhostPlan(const Split& rows, std::shared_ptr<ArrayState> indices, IndexReader read_index);

  /// For a local device.
  const OnDevice& on(DeviceId device) const { return devices_[device]; }
  Index ghost_count(DeviceId device) const { return ghost_counts_[device.index]; }
  /// Those with an end on this rank, by reader and then by owner.
  const std::vector<Link>& links() const { return links_; }
  /// Throws UsageError, naming the call, unless the array has the split that the plan is for.
  void require_fits(const ArrayState& array, const std::string& call) const;
  void exchange(ArrayState& array) const;

  Window window(const ViewSpec& spec, DeviceId device, Interval rows) const override;
  void follow_rebalance() override;

 private:
  void build();
  std::vector<Index> ghosts_of(DeviceId device) const;

  Partition rows_;
  std::shared_ptr<ArrayState> indices_;
  IndexReader read_index_;
  PerDevice<OnDevice> devices_;
  std::vector<Index> ghost_counts_;
  std::vector<Link> links_;
};

}  // namespace pk::detail
