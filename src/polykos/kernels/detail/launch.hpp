#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <polykos/array/detail/array_state.hpp>
#include <polykos/array/detail/tiling.hpp>
#include <polykos/array/range.hpp>
#include <polykos/backend/detail/grid.hpp>
#include <polykos/kernels/detail/functor.hpp>
#include <polykos/runtime/detail/call_cache.hpp>

namespace pk::detail {

/// Some rows of a launch, which become one kernel.
struct Segment {
  QueueId queue;
  Interval rows;
};

/// Simulated devices only, whose memory the host can read.
std::size_t checksum_of(const Region& region);

/// Where a launch that holds fields runs, where that is not on the owners of its rows.
struct Placement {
  /// With Kind::replicated: its fields ignore the rows that a device lacks.
  bool is_masked = false;
  /// Its fields look for a row that the device lacks in their periodic halos.
  bool wraps = false;
  bool spills = false;
  /// All of it runs on the owner of this row.
  std::optional<Index> row{};

  friend bool operator==(const Placement&, const Placement&) = default;
};

/// One call of a user's functor on a group. Making it finds the functor's views, checks them
/// against the rules, and marks what they write.
class Launch {
 public:
  enum class Kind {
    split,       ///< Each row runs once, on its owner.
    scatter,     ///< The same, and its views may add.
    scan,        ///< As split, and every device waits for all the others.
    replicated,  ///< Every device runs everything.
    per_device   ///< Host code that gets each device's whole shards.
  };

  /// Where an adding view keeps its sums on one device.
  struct Sums {
    Window window;
    TeamWindow team{};
  };

  struct Use {
    Resource* resource = nullptr;
    ArrayState* array = nullptr;  ///< Null for a table, a scalar or a plan.
    ViewSpec spec;
    /// A view that could write, and that `with_only` lists as read.
    bool could_write = false;
    /// Adding views only: one for each device, which the caller sets before it binds.
    std::vector<Sums> sums{};
    /// The last that was asked for, since a kernel needs it twice.
    mutable Window window{};
    mutable Segment windowed{{{-1}}, {}};
  };

  /// With several rows to a team, the box may end within its last team's rows.
  Launch(const Group& group, std::string label, Kind kind, const Box& box,
         const AnyFunctor& functor, Index rows_per_team = 1, const Placement& placement = {});
  ~Launch() noexcept(false);
  Launch(const Launch&) = delete;
  Launch& operator=(const Launch&) = delete;

  GroupState& group() const { return group_; }
  const std::string& label() const { return label_; }
  /// With the split and the layout that the arrays give it.
  const Box& box() const { return box_; }
  std::span<Use> uses() { return uses_; }
  bool has_adding_views() const;
  /// The work of a masked kernel, to which simulated devices add a check.
  Work with_trials(const Segment& segment, Work kernel) const;
  /// Null unless its range is shared out by the boxes of its arrays.
  const Decomposition* boxes() const { return boxes_.get(); }
  /// The dimension of the range that runs along an axis of those.
  int box_dimension(int axis) const { return box_dimensions_[axis]; }
  /// The indices that a device runs.
  Box part_on(DeviceId device) const;
  /// For a reduction over boxes, whose rows become the values of its bricks.
  void follow_bricks(Partition bricks) const;
  /// Not for replicated or per-device launches, or for boxes before `follow_bricks`.
  const Partition& partition() const { return *partition_; }
  /// The same, for kernels that work by tiles. Throws UsageError for a ragged array or boxes.
  const Partition& tiled_partition() const;
  Tiling tiling() const;

  /// The device's rows, in parts that let exchanges overlap the kernel: an interior apart from the
  /// edges that wait for halos, and chunks of an array that will be gathered.
  std::vector<Segment> segments(DeviceId device) const;
  /// The indices of one of those.
  GridWork grid_work(const Segment& segment) const;
  /// The same for kernels that work by tiles: one queue, and cuts at multiples of `granule`. Rows
  /// outside the box are included.
  std::vector<Segment> tiled_segments(DeviceId device, Index granule) const;

  /// A copy of the functor whose views point at the segment's device.
  template <class Functor>
  Functor bind(const Functor& functor, const Segment& segment) const {
    const SegmentBinder binder(*this, segment);
    return functor;
  }

  std::vector<Access> accesses(const Segment& segment) const;

  /// For a kernel that only joins. A reducer that holds the functor gets its tables, but no rows.
  template <class Reducer>
  Reducer bind_reducer(const Reducer& reducer, [[maybe_unused]] DeviceId device,
                       [[maybe_unused]] std::vector<Access>& uses) const {
    if constexpr (HoldsFunctor<Reducer>) {
      const Segment no_rows{{device}, {}};
      for (Access& use : accesses(no_rows)) uses.push_back(std::move(use));
      return bind(reducer, no_rows);
    } else {
      return reducer;
    }
  }

  /// Calls `emit`, or launches a graph of what an equal call emitted. `rest()` gives all that the
  /// operations depend on beyond this launch, the functor's type first; if that is empty, no call
  /// is equal.
  template <class Rest, class Emit>
  void run(const Rest& rest, const Emit& emit) const {
    if (key_.empty() || has_adding_views()) return emit();
    run_keyed(rest(), std::cref(emit));
  }

 private:
  class SegmentBinder final : Binder {
   public:
    SegmentBinder(const Launch& launch, const Segment& segment)
        : Binder(launch.kind_ != Kind::per_device), launch_(launch), segment_(segment) {}

   private:
    void bind(Binding& copy) override;
    void bind_box(Index* strides, BoxSide* sides) override;
    const Launch& launch_;
    const Segment& segment_;
    const Use* last_use_ = nullptr;
  };

  bool is_split() const { return kind_ != Kind::replicated && kind_ != Kind::per_device; }
  Waits waits() const { return kind_ == Kind::scan ? Waits::all_to_all : Waits::few; }
  CapturedWords survey(const AnyFunctor& functor);
  /// What a member's spec becomes under `with_only`. The resource is 0 if it is left unbound.
  ViewSpec granted(const ViewSpec& member) const;
  void refuse_pointers(const CapturedWords& words) const;
  void check(const Use& use) const;
  void run_keyed(CallKey key, const std::function<void()>& emit) const;
  void resolve_box();
  int inferred_split() const;
  bool may_anchor() const;
  void begin_key(const CapturedWords& words, std::span<const ViewSpec> members);
  const Partition& common_partition(Index rows_per_team);
  const ArrayState* leading_array() const;
  std::optional<DeviceId> only_device() const;
  std::optional<Partition> partition_of_fields(Index rows_per_team) const;
  void require_fields_cut_like(const ArrayState& array) const;
  DeviceId owner_of_row(Index row) const;
  void call_hooks(void (KernelHooks::*hook)(const FieldUse&)) const;
  const Window& window(const Use& use, const Segment& segment) const;
  Interval without_edges(Interval rows, DeviceId device, Index granule) const;
  Index chunk_rows(Interval rows) const;
  void watch_listed_reads(bool is_after);
  [[noreturn]] void refuse_boxes(std::string_view cause) const;
  void require_fit_for_boxes() const;
  void match_dimensions();
  const ArrayState& leading_boxes() const;
  void follow_boxes();
  Box reach_in_boxes(const Use& use, const Segment& segment) const;
  Window window_in_boxes(const Use& use, const Segment& segment) const;

  GroupState& group_;
  std::string label_;
  Kind kind_;
  Box box_;
  Placement placement_;
  std::optional<DeviceId> only_on_;
  std::span<const ViewSpec> listed_;
  std::vector<Use> uses_;
  /// For a launch that has no array to follow.
  mutable std::optional<Partition> own_partition_;
  mutable const Partition* partition_ = nullptr;
  std::unique_ptr<Decomposition> boxes_;
  int box_dimensions_[most_split_axes] = {-1, -1, -1};
  bool is_anchored_ = false;
  /// Whether halos may be on their way to it, or may leave after it.
  bool meets_exchange_ = false;
  CallKey key_;
  std::vector<std::shared_ptr<std::size_t>> checksums_;
};

}  // namespace pk::detail
