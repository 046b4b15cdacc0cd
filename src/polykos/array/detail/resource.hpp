#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include <polykos/array/detail/binding.hpp>
#include <polykos/array/detail/partition.hpp>
#include <polykos/array/shape.hpp>
#include <polykos/runtime/detail/group_state.hpp>
#include <polykos/runtime/group.hpp>
#include <polykos/support/error.hpp>

namespace pk::detail {

class ArrayState;

/// The part of a resource that one kernel may use on one device.
struct Window {
  std::byte* origin = nullptr;
  Interval rows;
  Region region;
  /// As in Binding.
  Index pitch = 0;
};

/// How one kernel holds a field.
struct FieldUse {
  const std::string& kernel;
  bool may_write = false;
  /// Whether each device runs every iteration.
  bool is_replicated = false;
  /// Whether it is host code, which answers for each device's copy of a table itself.
  bool is_per_device = false;
  /// Whether what it writes to halos must reach the rows' owners.
  bool spills = false;
  /// The one device that runs the kernel, if it was placed so.
  std::optional<DeviceId> only_on{};
};

/// What a field queues around each kernel that holds it.
class KernelHooks {
 public:
  virtual ~KernelHooks() = default;
  virtual void before(const FieldUse& use) = 0;
  virtual void after(const FieldUse& use) = 0;
};

/// What a view can refer to. Views hold only its number, which no other resource ever gets.
class Resource {
 public:
  Resource(Group group, std::string name);
  virtual ~Resource();
  Resource(const Resource&) = delete;
  Resource& operator=(const Resource&) = delete;

  /// No resource that exists yet has this number or a higher one.
  static std::uint64_t next_id();

  std::uint64_t id() const { return id_; }
  const std::string& name() const { return name_; }
  const Group& group() const { return group_; }
  GroupState& group_state() const { return *Internals::state(group_); }
  Call::Argument as_argument() const { return {id_, name_}; }
  /// Throws UsageError, naming the call, unless both are on one group.
  void require_same_group(const Resource& other, std::string_view call) const;

  /// Null unless it is a field's.
  KernelHooks* hooks() const { return hooks_.get(); }
  void set_hooks(std::unique_ptr<KernelHooks> hooks) { hooks_ = std::move(hooks); }

  /// Null unless it is one.
  virtual ArrayState* as_array() { return nullptr; }
  /// For a kernel that runs over `rows`.
  virtual Window window(const ViewSpec& /*spec*/, DeviceId /*device*/, Interval /*rows*/) const {
    return {};
  }
  /// Called before a kernel is given it.
  virtual void prepare() const {}
  /// Whatever was derived from the values is now stale.
  virtual void mark_written() {}
  /// Called once all the group's arrays have been split again.
  virtual void follow_rebalance() {}

 private:
  Group group_;
  std::string name_;
  std::uint64_t id_;
  std::unique_ptr<KernelHooks> hooks_;
};

/// The state behind a handle. Throws UsageError for one that was default-made or moved from.
template <class State>
State& require_state(const std::shared_ptr<State>& state) {
  if (!state) {
    throw UsageError(
        "this array, table or scalar is empty, has been moved from, or is used inside a kernel, "
        "which needs its views instead");
  }
  return *state;
}

template <class Public>
auto& state_of(const Public& handle) {
  return require_state(Internals::state(handle));
}

}  // namespace pk::detail
