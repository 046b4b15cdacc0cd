#pragma once

#include <exception>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include <polykos/runtime/counters.hpp>
#include <polykos/runtime/detail/operation.hpp>
#include <polykos/runtime/detail/timeline.hpp>

namespace pk::detail {

/// The reasons to wait. Tests drop one at a time to show that simulated devices notice.
enum class WaitKind { none, read_after_write, write_after_read, write_after_write, host };

/// Issues operations to a back end, with the waits that their accesses imply.
class Executor {
 public:
  Executor(std::shared_ptr<Session> session, std::unique_ptr<Backend> backend);

  Backend& backend() { return *backend_; }
  const std::shared_ptr<Session>& session() const { return session_; }
  const Counters& counters() const { return counters_; }

  bool is_local(DeviceId device) const { return local_.contains({device.index, device.index + 1}); }
  Interval local_devices() const { return local_; }
  DeviceId first_local() const { return {static_cast<int>(local_.begin)}; }

  /// Does nothing with an operation for another rank's device.
  Ticket issue(const Operation& operation);
  /// Blocks until the host may use the region, which is in pinned memory, in this way.
  void await(const Region& region, Usage usage);
  /// Blocks until one operation is done.
  void await(Ticket ticket);
  void await_all();
  /// `await_all` for destructors: a failure is kept for the next wait that can throw.
  void drain() noexcept;

  /// The queues with work that later work is not yet sure to follow.
  int busy_queues() const;
  /// Builds a graph from the operations without running them. Throws if the back end cannot.
  std::unique_ptr<Graph> capture(std::span<const Operation> operations);
  /// Runs the graph of `operations` after all earlier work and before all later work.
  void replay(Graph& graph, std::span<const Operation> operations);

  /// For Buffer.
  void* allocate(Place place, Index bytes, const std::string& label);
  void release(Buffer& buffer) noexcept;

  void drop_waits_for_testing(WaitKind kind) { dropped_ = kind; }

 private:
  Ticket enqueue(const Operation& operation);
  bool exists_here(Place place) const { return place.pinned || is_local(place.device); }
  void count(const Operation& operation);
  void await_uses(Buffer& buffer, Interval bytes, Usage usage);
  bool await_queues();
  void await_quietly(const std::function<void()>& wait) noexcept;
  void finish_host_wait(bool waited);

  std::shared_ptr<Session> session_;
  std::unique_ptr<Backend> backend_;
  Interval local_;
  Timeline timeline_;
  Counters counters_;
  WaitKind dropped_ = WaitKind::none;
  std::exception_ptr deferred_failure_;
};

}  // namespace pk::detail
