#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <numeric>
#include <utility>

#include <polykos/backend/mpi/spread_backend.hpp>
#include <polykos/runtime/detail/group_state.hpp>
#include <polykos/runtime/detail/pattern.hpp>
#include <polykos/runtime/detail/strided_transfer.hpp>
#include <polykos/support/error.hpp>
#include <polykos/support/text.hpp>

namespace pk::detail {
namespace {

#ifdef POLYKOS_GPU_CHECKS
constexpr bool gpus_check_indices = true;
#else
constexpr bool gpus_check_indices = false;
#endif

GroupOptions with_default_warnings(GroupOptions options) {
  if (!options.warn) {
    options.warn = [](const std::string& message) {
      fmt::print(stderr, "polykos: warning: {}\n", printable(message));
    };
  }
  return options;
}

std::unique_ptr<Backend> among_ranks(const RankDevices& all, std::unique_ptr<Backend> local) {
  if (all.ranks().size() == 1) return local;
  return make_spread_backend(std::move(local), all.ranks().rank(),
                             static_cast<int>(all.local().begin));
}

std::vector<DeviceId> ids_in(Interval devices) {
  std::vector<DeviceId> ids(devices.size());
  auto next = static_cast<int>(devices.begin);
  for (DeviceId& id : ids) id.index = next++;
  return ids;
}

std::string describe(std::string_view action, std::string_view name) {
  return name.empty() ? std::string(action) : fmt::format("{} '{}'", action, name);
}

}  // namespace

void require_valid_weights(std::span<const double> weights, int devices) {
  if (std::ssize(weights) != devices) {
    throw UsageError(fmt::format("the balance has {} weights for {} devices; give one for each",
                                 weights.size(), devices));
  }
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  if (!std::isfinite(total) || total <= 0 || std::ranges::min(weights) < 0) {
    throw UsageError(
        fmt::format("the balance {} must be finite weights, none negative and not all zero",
                    fmt::join(weights, ",")));
  }
}

GroupState::GroupState(std::shared_ptr<Session> session, std::unique_ptr<Backend> backend,
                       GroupOptions options, Ranks ranks)
    : options_(with_default_warnings(std::move(options))),
      ranks_(std::move(ranks)),
      rank_devices_(std::make_shared<RankDevices>(ranks_, backend->devices())),
      executor_(std::make_shared<Executor>(std::move(session),
                                           among_ranks(*rank_devices_, std::move(backend)))),
      ids_(ids_in({0, rank_devices_->size()})),
      local_ids_(ids_in(rank_devices_->local())),
      router_(executor_, options_.route, options_.warn, rank_devices_),
      scratch_(executor_),
      checker_(executor_) {
  set_balance(options_.balance.empty() ? std::vector(ids_.size(), 1.0) : options_.balance);
  // The second timing corrects what the first, made at an even split, got wrong.
  if (options_.measure_balance && size() > 1) steps_to_measure_ = 2;
}

void GroupState::finish() {
  executor_->drain();
  report_unchanged_fields();
  heed_kernels();
}

void GroupState::report_unchanged_fields() noexcept {
  if (!is_simulated_) return;
  executor_->drain();
  unchanged_fields_.report(options_.warn);
}

bool GroupState::checks_indices() const { return is_simulated() || gpus_check_indices; }

const DeviceInfo& GroupState::info(DeviceId device) const {
  if (device.index < 0 || device.index >= size()) {
    throw UsageError(fmt::format("there is no device {} in a group of {}", device.index, size()));
  }
  if (!is_local(device)) return rank_devices_->info(device);
  return executor_->backend().devices()[device.index - first_local().index];
}

void GroupState::require_local(DeviceId device, std::string_view call) const {
  const int owner = info(device).rank;
  if (is_local(device)) return;
  throw UsageError(
      fmt::format("{}: device {} is on rank {}, and this is rank {}; use one of local_devices()",
                  call, device.index, owner, ranks_.rank()));
}

void GroupState::set_balance(std::vector<double> weights) {
  require_valid_weights(weights, size());
  options_.balance = std::move(weights);
  note_new_layout();
}

BufferPtr GroupState::allocate(Place place, Index bytes, std::string label) {
  return std::make_shared<Buffer>(executor_, place, bytes, std::move(label));
}

void GroupState::emit(Operation operation) {
  if (!is_local(operation.queue.device)) return;
  if (step_ != nullptr) {
    step_->recording.operations.push_back(std::move(operation));
  } else if (!calls_.holds(operation)) {
    executor_->issue(operation);
  }
}

void GroupState::transfer(const std::string& label, std::span<const Transfer> transfers) {
  const auto has_planes = [](const Transfer& transfer) { return transfer.from.planes != 1; };
  if (std::ranges::any_of(transfers, has_planes)) return transfer_planes(*this, label, transfers);
  for (Operation& copy : router_.plan(label, transfers)) emit(std::move(copy));
}

void GroupState::note(Call call) {
  if (step_ != nullptr) step_->recording.calls.push_back(std::move(call));
}

void GroupState::heed_kernels() {
  for (const std::string& doubt : checker_.take_doubts()) {
    if (size() > 1) warn_once(doubt);
  }
  checker_.throw_if_reported();
}

void GroupState::await(const Region& region, Usage usage) {
  executor_->await(region, usage);
  heed_kernels();
}

void GroupState::await(Ticket ticket) {
  executor_->await(ticket);
  heed_kernels();
}

void GroupState::await_all() {
  executor_->await_all();
  heed_kernels();
}

const int* GroupState::watch_stop_flag(DeviceId device, std::vector<Access>& accesses) const {
  if (step_ == nullptr || step_->stop_flags.empty()) return nullptr;
  const Region& flag = step_->stop_flags[device.index - first_local().index];
  return access<const int>(flag, Usage::read, accesses);
}

void GroupState::require_outside_step(std::string_view action, std::string_view name) const {
  if (step_ == nullptr) return;
  throw UsageError(
      fmt::format("a repeated step cannot be replayed if it {}; do that before or after the loop, "
                  "or in its hook",
                  describe(action, name)));
}

void GroupState::require_stoppable_step(std::string_view action, std::string_view name) const {
  if (step_ == nullptr || step_->stop_flags.empty()) return;
  throw UsageError(
      fmt::format("repeat_until cannot stop a step that {}; use repeat, and test in its hook",
                  describe(action, name)));
}

std::vector<DeviceTiming> GroupState::time(const std::function<void()>& work) {
  require_outside_step("times the devices");
  if (is_timing_) throw UsageError("time_devices cannot be nested");
  await_all();
  ranks_.barrier();
  executor_->backend().begin_timing();
  is_timing_ = true;
  std::exception_ptr failure;
  try {
    work();
    await_all();
  } catch (...) {
    failure = std::current_exception();
  }
  is_timing_ = false;
  std::vector<DeviceTiming> timings = executor_->backend().end_timing();
  if (failure) std::rethrow_exception(failure);
  return ranks_.all_gather<DeviceTiming>(timings);
}

bool GroupState::may_use_graphs() const {
  return graphs_work_.value_or(executor_->backend().has_graphs()) && !is_timing_ &&
         !executor_->session()->is_profiling_kernels();
}

std::unique_ptr<Graph> GroupState::try_capture(std::span<const Operation> operations) {
  if (!may_use_graphs()) return nullptr;
  const auto give_up = [&](std::string_view cause) {
    graphs_work_ = false;
    options_.warn(fmt::format("steps are launched one by one, which is slower, because {}", cause));
  };
  if (!graphs_work_) {
    graphs_work_ = true;
    const bool spans_gpus = std::ranges::any_of(
        local_ids_, [&](DeviceId id) { return info(id).gpu != info(first_local()).gpu; });
    const auto are_peers = [&](DeviceId one, DeviceId other) {
      return router_.route(one, other) == Route::peer;
    };
    if (spans_gpus && !graph_delivers_pattern(executor_, are_peers)) {
      give_up("a graph over these GPUs failed its proof");
    }
  }
  if (!*graphs_work_) return nullptr;
  try {
    return executor_->capture(operations);
  } catch (const DeviceError& error) {
    give_up(error.what());
    return nullptr;
  }
}

}  // namespace pk::detail
