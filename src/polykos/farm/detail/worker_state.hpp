#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <polykos/backend/detail/library_handle.hpp>
#include <polykos/farm/detail/arena.hpp>
#include <polykos/runtime/detail/staging.hpp>
#include <polykos/runtime/group.hpp>

namespace pk::detail {

/// Unwinds a task when its farm stops. It is no std::exception, so a task's handlers let it pass.
struct Abandoned {};

/// Everything behind a Worker. One thread at a time uses it.
class WorkerState {
 public:
  /// So many rounds of a worker's results can wait for the writer.
  static constexpr int outbox_count = 4;

  WorkerState(const Group& parent, DeviceId device);

  DeviceId device() const { return device_; }
  const Group& group() const { return group_; }
  GroupState& devices() const { return *Internals::state(group_); }

  /// Takes back the last task's memory, and sends downloads to an outbox that the writer has left.
  void begin_task(int outbox, const std::atomic<bool>& is_stopping);
  bool is_stopping() const { return *is_stopping_; }

  Arena& memory() { return memory_; }
  Arena& outbox() { return outboxes_[outbox_]; }
  Staging& staging() { return staging_; }
  void* handle(Library library, const Space& space);

  /// Calls `work` before it returns, on any kind of device.
  void dispatch(const std::string& label, const Work& work);
  /// Runs a step that only dispatches: into the graph being captured on `space`, if there is one.
  void run_step(const std::function<void()>& step, const Space* space = nullptr);
  /// Throws UsageError inside a step or a dispatched function, where `action` cannot be done.
  void require_top_level(std::string_view action) const;

 private:
  DeviceId device_;
  Group group_;
  Arena memory_;
  std::vector<Arena> outboxes_;
  Staging staging_;
  std::array<std::unique_ptr<LibraryHandle>, 2> handles_;
  int outbox_ = 0;
  const std::atomic<bool>* is_stopping_ = nullptr;
  const Space* capturing_on_ = nullptr;
  bool is_in_step_ = false;
  bool is_dispatching_ = false;
};

}  // namespace pk::detail
