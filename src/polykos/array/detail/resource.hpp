#pragma once

#include <cstdint>
#include <memory>
#include <string>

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
