#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <polykos/runtime/detail/call_cache.hpp>
#include <polykos/runtime/detail/executor.hpp>
#include <polykos/runtime/detail/index_checker.hpp>
#include <polykos/runtime/detail/recording.hpp>
#include <polykos/runtime/detail/router.hpp>
#include <polykos/runtime/detail/scratch.hpp>
#include <polykos/runtime/detail/unchanged_fields.hpp>
#include <polykos/runtime/group_options.hpp>

namespace pk::detail {

class Resource;

/// Everything behind a Group. Arrays co-own it, so it lives until the last of them goes.
class GroupState {
 public:
  GroupState(std::shared_ptr<Session> session, std::unique_ptr<Backend> backend,
             GroupOptions options, Ranks ranks = {});
  ~GroupState() { report_unchanged_fields(); }
  GroupState(const GroupState&) = delete;
  GroupState& operator=(const GroupState&) = delete;

  /// Waits on this rank alone, and reports what the checks found, for a group that may never be
  /// destroyed.
  void finish();

  int size() const { return static_cast<int>(ids_.size()); }
  const std::vector<DeviceId>& ids() const { return ids_; }
  /// Those of this rank.
  const std::vector<DeviceId>& local_ids() const { return local_ids_; }
  Interval local_devices() const { return rank_devices_->local(); }
  Interval devices_of(Interval ranks) const { return rank_devices_->devices_of(ranks); }
  int rank_of(DeviceId device) const { return rank_devices_->rank_of(device); }
  /// The devices whose memory a kernel on this local one holds addresses of: the rank's, unless
  /// they are too many. What is for the others goes through the host.
  Interval near(DeviceId device) const { return router_.near(device); }
  std::span<const DeviceId> near_ids(DeviceId device) const {
    return std::span(ids_).subspan(near(device).begin, near(device).size());
  }
  /// Whether all devices are near each other.
  bool is_compact() const { return near(first_local()).size() == size(); }
  const Ranks& ranks() const { return ranks_; }
  bool spans_ranks() const { return ranks_.size() > 1; }
  bool is_local(DeviceId device) const { return executor_->is_local(device); }
  DeviceId first_local() const { return executor_->first_local(); }
  /// Throws UsageError, naming the call, for a device that does not exist or is another rank's.
  void require_local(DeviceId device, std::string_view call) const;
  const DeviceInfo& info(DeviceId device) const;
  bool is_simulated() const { return is_simulated_; }
  const GroupOptions& options() const { return options_; }
  bool checks_captures() const { return options_.check_captures.value_or(checks_indices()); }
  bool checks_indices() const;
  void set_balance(std::vector<double> weights);
  /// True the first time, so that uneven cuts get one warning.
  bool may_warn_of_cuts() { return !std::exchange(has_warned_of_cuts_, true); }
  void warn_once(const std::string& message) {
    if (warnings_.insert(message).second) options_.warn(message);
  }
  /// Changes whenever a recorded step would no longer fit the arrays.
  int layout_version() const { return layout_version_; }
  void note_new_layout() { ++layout_version_; }
  /// How many more steps `repeat` should time for a measured balance.
  int& steps_to_measure() { return steps_to_measure_; }
  bool is_timing() const { return is_timing_; }

  Executor& executor() { return *executor_; }
  Router& router() { return router_; }
  Scratch& scratch() { return scratch_; }
  IndexChecker& checker() { return checker_; }
  UnchangedFields& unchanged_fields() { return unchanged_fields_; }
  CallCache& calls() { return calls_; }
  BufferPtr allocate(Place place, Index bytes, std::string label);
  /// Stands for bytes on another rank's device, at the far end of a transfer.
  Region elsewhere(DeviceId device, Index bytes) { return whole(allocate({device}, bytes, {})); }
  bool grow(BufferPtr& buffer, Place place, Index bytes, std::string_view label) {
    return detail::grow(buffer, executor_, place, bytes, label);
  }

  /// Issues the operation, or adds it to the step that is being recorded. One for another rank's
  /// device is dropped.
  void emit(Operation operation);
  /// Needs only the transfers with an end on this rank. See Network for their order.
  void transfer(const std::string& label, std::span<const Transfer> transfers);
  /// Notes the call in the step that is being recorded, if any.
  void note(Call call);

  /// These block the host, then throw if a kernel has reported a wrong index.
  void await(const Region& region, Usage usage);
  void await(Ticket ticket);
  void await_all();

  /// Null outside the body of `repeat`.
  StepContext* step() const { return step_; }
  void set_step(StepContext* step) { step_ = step; }
  /// The flag that turns a kernel off once `repeat_until` has stopped, or null outside one.
  const int* watch_stop_flag(DeviceId device, std::vector<Access>& accesses) const;
  /// Throws UsageError inside a step, saying that `action` cannot be replayed.
  void require_outside_step(std::string_view action, std::string_view name = {}) const;
  /// Throws UsageError inside a step of `repeat_until`, for work that its flag cannot turn off.
  void require_stoppable_step(std::string_view action, std::string_view name) const;

  /// False where `try_capture` is sure to give nothing.
  bool may_use_graphs() const;
  /// The graph of these operations, or null where they must be issued one by one.
  std::unique_ptr<Graph> try_capture(std::span<const Operation> operations);

  /// Runs `work` between two full waits, without graphs, and times each device's kernels.
  std::vector<DeviceTiming> time(const std::function<void()>& work);

  /// The arrays, tables and scalars that exist now, by their number.
  std::map<std::uint64_t, Resource*>& resources() { return resources_; }

 private:
  /// Gives the warnings and the error that kernels have left.
  void heed_kernels();
  void report_unchanged_fields() noexcept;

  GroupOptions options_;
  Ranks ranks_;
  std::shared_ptr<const RankDevices> rank_devices_;
  std::shared_ptr<Executor> executor_;
  std::vector<DeviceId> ids_;
  std::vector<DeviceId> local_ids_;
  Router router_;
  Scratch scratch_;
  UnchangedFields unchanged_fields_;
  IndexChecker checker_;
  CallCache calls_{*this};
  std::map<std::uint64_t, Resource*> resources_;
  std::set<std::string> warnings_;
  StepContext* step_ = nullptr;
  std::optional<bool> graphs_work_;
  bool is_simulated_ = executor_->backend().devices().front().kind == DeviceKind::simulated;
  bool is_timing_ = false;
  bool has_warned_of_cuts_ = false;
  int layout_version_ = 0;
  int steps_to_measure_ = 0;
};

/// Throws UsageError unless there is one finite weight for each device, none negative, not all 0.
void require_valid_weights(std::span<const double> weights, int devices);

}  // namespace pk::detail
