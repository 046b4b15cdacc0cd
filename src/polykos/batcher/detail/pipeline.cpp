#include <fmt/format.h>

#include <algorithm>
#include <mutex>
#include <utility>

#include <polykos/backend/detail/launch_turn.hpp>
#include <polykos/batcher/detail/pipeline.hpp>
#include <polykos/runtime/detail/group_state.hpp>
#include <polykos/support/error.hpp>

namespace pk::detail {
namespace {

constexpr QueueId upload_queue{{}, Lane::upload};
constexpr QueueId compute_queue{{}, Lane::compute};
constexpr QueueId download_queue{{}, Lane::download};
constexpr Index large_batch_bytes = Index{1} << 20;
constexpr Index most_replayed_items = 64;

bool are_side_by_side(const std::vector<SlotQueue::Request>& items) {
  const auto has_gap = [](const auto& a, const auto& b) { return a.slot + 1 != b.slot; };
  return std::adjacent_find(items.begin(), items.end(), has_gap) == items.end();
}

}  // namespace

Pipeline::Pipeline(Group device, BatcherPlan plan)
    : group_(std::move(device)),
      backend_(Internals::state(group_)->executor().backend()),
      plan_(std::move(plan)),
      upload_label_("polykos upload " + plan_.label),
      download_label_("polykos download " + plan_.label) {
  GroupState& state = *Internals::state(group_);
  const RecordSizes& bytes = plan_.bytes;
  const Index most = plan_.options.batch_size;
  const Records states = allocate(false, plan_.channels.size(), bytes.state, "states");
  if (bytes.state > 0) state.emit(zero_operation(compute_queue, whole(buffers_.back())));
  pinned_inputs_ = allocate(true, plan_.options.queue_size, bytes.input, "inputs");
  pinned_outputs_ = allocate(true, plan_.options.queue_size, bytes.output, "outputs");
  const Records slots = allocate(true, depth, most * Index{sizeof(Index)}, "slots");
  const bool replays = plan_.options.replay && backend_.has_graphs() &&
                       !state.executor().session()->is_profiling_kernels();
  for (int index = 0; index < depth; ++index) {
    Stage& stage = stages_[index];
    stage.memory = {0,
                    plan_.options.input_size,
                    plan_.channels.begin,
                    allocate(false, most, bytes.input, "inputs"),
                    allocate(false, most, bytes.output, "outputs"),
                    states,
                    allocate(false, most, bytes.scratch, "scratch")};
    stage.slots = {slots.at(index), sizeof(Index)};
    stage.done.slot = index;
    if (replays) stage.replays.resize(most_replayed_items + 1);
  }
  channels_.resize(plan_.channels.size());
  group_.fence();
}

Records Pipeline::allocate(bool pinned, Index count, Index stride, const std::string& what) {
  buffers_.push_back(
      Internals::state(group_)->allocate({{}, pinned}, count * stride, plan_.label + " " + what));
  return {buffers_.back()->data(), stride};
}

bool Pipeline::is_large(Index count) const {
  return count * std::max(plan_.bytes.input, plan_.bytes.output) >= large_batch_bytes;
}

// Small batches have a queue each. Large ones need one in each phase, and one to take over.
bool Pipeline::has_room(Index count) const {
  return in_flight() < lane_count + (is_large(count) ? 1 : 0);
}

void Pipeline::start() {
  const Index batch = started_++;
  Stage& stage = stages_[batch % depth];
  stage.memory.count = std::ssize(stage.turn.items);
  stage.turn.failure = failure_;
  if (failure_) return;
  write_headers(stage);
  try {
    const bool overlaps = is_large(stage.memory.count);
    stage.kernels = overlaps ? compute_queue : QueueId::from_index(stage.done.slot % lane_count);
    stage.done.queue = overlaps ? download_queue : stage.kernels;
    if (plan_.bytes.state > 0) follow_earlier_items(stage, batch);
    if (overlaps) {
      enqueue(stage, upload_queue, download_queue, !are_side_by_side(stage.turn.items));
    } else {
      enqueue_small(stage);
    }
    backend_.record(stage.done);
  } catch (...) {
    stage.turn.failure = std::current_exception();
  }
}

const Pipeline::Turn& Pipeline::finish() {
  Stage& stage = stages_[finished_++ % depth];
  try {
    backend_.synchronize(stage.done);
  } catch (...) {
    stage.turn.failure = std::current_exception();
  }
  if (!failure_) failure_ = stage.turn.failure;
  stage.turn.failure = failure_;
  return stage.turn;
}

void Pipeline::write_headers(const Stage& stage) {
  Index place = 0;
  for (const auto& [slot, channel, size] : stage.turn.items) {
    Index& position = channels_[channel - plan_.channels.begin].position;
    *pinned_inputs_.at<ItemHeader>(slot) = {channel, position, size, slot};
    *stage.slots.at<Index>(place++) = slot;
    position += size;
  }
}

void Pipeline::follow_earlier_items(const Stage& stage, Index batch) {
  std::array<bool, depth> shares_a_channel{};
  for (const SlotQueue::Request& item : stage.turn.items) {
    const Index last =
        std::exchange(channels_[item.channel - plan_.channels.begin].last_batch, batch);
    if (last >= finished_) shares_a_channel[last % depth] = true;
  }
  for (const Stage& earlier : stages_) {
    if (shares_a_channel[earlier.done.slot] && earlier.kernels.lane != stage.kernels.lane) {
      backend_.wait(stage.kernels, earlier.done);
    }
  }
}

void Pipeline::enqueue(Stage& stage, QueueId upload, QueueId download, bool by_kernel) {
  const BatchMemory& batch = stage.memory;
  const Index first_slot = stage.turn.items.front().slot;
  const auto hand_over = [&](QueueId from, QueueId to) {
    if (from.lane == to.lane) return;
    backend_.record({from, stage.done.slot});
    backend_.wait(to, {from, stage.done.slot});
  };
  const auto copy = [&](QueueId queue, const std::string& label, void* to, const void* from,
                        Index stride) {
    const bool is_upload = queue.lane == Lane::upload;
    const auto bytes = static_cast<std::size_t>(batch.count * stride);
    backend_.copy(queue, label, {to, from, bytes, {{}, !is_upload}, {{}, is_upload}});
  };

  if (by_kernel) {
    backend_.launch(upload, upload_label_, [this, &stage](const Space& space) {
      gather_inputs(space, upload_label_, stage.memory, pinned_inputs_, stage.slots);
    });
  } else {
    copy(upload, upload_label_, batch.inputs.first, pinned_inputs_.at(first_slot),
         plan_.bytes.input);
  }
  hand_over(upload, stage.kernels);
  backend_.launch(stage.kernels, plan_.label,
                  [this, &stage](const Space& space) { run_kernels(stage, space); });
  hand_over(stage.kernels, download);
  if (by_kernel) {
    backend_.launch(download, download_label_, [this, &stage](const Space& space) {
      scatter_outputs(space, download_label_, stage.memory, pinned_outputs_);
    });
  } else {
    copy(download, download_label_, pinned_outputs_.at(first_slot), batch.outputs.first,
         plan_.bytes.output);
  }
}

// Kernels on one queue have the least latency. They find the slots in a table, so one graph serves
// for any items of the same number.
void Pipeline::enqueue_small(Stage& stage) {
  const auto directly = [&] { enqueue(stage, stage.kernels, stage.kernels, true); };
  if (stage.memory.count >= std::ssize(stage.replays)) return directly();
  Replay& replay = stage.replays[stage.memory.count];
  if (!std::exchange(replay.is_warm, true)) return directly();
  if (!replay.graph) {
    try {
      replay.graph = backend_.capture(stage.kernels, directly);
    } catch (const DeviceError& error) {
      Internals::state(group_)->options().warn(
          fmt::format("the batches of '{}' are not replayed, which is slower, because {}",
                      plan_.label, error.what()));
      // Whatever the function threw while it was recorded, none of its work has run.
      stage.turn.failure = nullptr;
      for (Stage& each : stages_) each.replays.clear();
      return directly();
    }
  }
  if (!stage.turn.failure) replay.graph->launch();
}

// A simulated device gets here while an earlier batch is awaited, which must not take the blame.
void Pipeline::run_kernels(Stage& stage, const Space& space) {
  try {
    const std::lock_guard lock(launch_turn);
    plan_.work(space, stage.memory);
  } catch (...) {
    stage.turn.failure = std::current_exception();
  }
}

}  // namespace pk::detail
