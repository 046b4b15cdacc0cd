#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <span>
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

/// Bytes in pinned memory that are to be copied to the device, and that later ones may join.
struct PendingUpload {
  Region staged{};
  std::byte* to = nullptr;
  Index bytes = 0;
};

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
  void* handle(Library library, const Space& space);

  /// Queues a copy to a piece of `memory()`. It is held back inside `gather_uploads`.
  void upload(std::byte* to, std::span<const std::byte> from);
  void gather_uploads(const std::function<void()>& uploads);
  /// Staging that no queued copy still uses.
  Region free_staging(Index bytes);

  /// Calls `work` before it returns, on any kind of device.
  void dispatch(const std::string& label, const Work& work);
  /// Runs a step that only dispatches: into the graph being captured on `space`, if there is one.
  void run_step(const std::function<void()>& step, const Space* space = nullptr);
  /// Throws UsageError inside a step or a dispatched function, where `action` cannot be done.
  void require_top_level(std::string_view action) const;
  /// The same, and also while uploads are held back, which `action` could overtake.
  void require_uploads_sent(std::string_view action) const;

 private:
  void send_pending();

  DeviceId device_;
  Group group_;
  Arena memory_;
  std::vector<Arena> outboxes_;
  Staging staging_;
  std::array<std::unique_ptr<LibraryHandle>, 2> handles_;
  PendingUpload pending_;
  int outbox_ = 0;
  const std::atomic<bool>* is_stopping_ = nullptr;
  const Space* capturing_on_ = nullptr;
  bool is_in_step_ = false;
  bool is_dispatching_ = false;
  bool is_gathering_ = false;
};

}  // namespace pk::detail
