#pragma once

#include <array>
#include <exception>
#include <memory>
#include <string>
#include <vector>

#include <polykos/batcher/batcher_options.hpp>
#include <polykos/batcher/detail/layout.hpp>
#include <polykos/batcher/detail/slot_queue.hpp>
#include <polykos/runtime/detail/operation.hpp>
#include <polykos/runtime/group.hpp>

namespace pk::detail {

/// One device's part of a batcher.
struct BatcherPlan {
  std::string label;
  BatcherOptions options;
  RecordSizes bytes;
  Interval channels;
  BatchWork work;
};

/// Takes batches through upload, kernels and download, in device buffers that rotate. One thread
/// uses it at a time. After a failure the channels' states are unknown, so every later batch fails.
class Pipeline {
 public:
  struct Turn {
    std::vector<SlotQueue::Request> items;
    std::exception_ptr failure;
  };

  /// `device` is a group of one that nothing else uses.
  Pipeline(Group device, BatcherPlan plan);

  const Group& group() const { return group_; }
  const BatcherPlan& plan() const { return plan_; }
  Records pinned_inputs() const { return pinned_inputs_; }
  Records pinned_outputs() const { return pinned_outputs_; }
  /// Whether so many items are worth the copy engines, which are quick but slow to start.
  bool is_large(Index count) const;

  int in_flight() const { return static_cast<int>(started_ - finished_); }
  /// Whether a batch of so many items would gain from starting now. A later one could be larger.
  bool has_room(Index count) const;
  /// The items for `start` to take, while there is room.
  std::vector<SlotQueue::Request>& next_items() { return stages_[started_ % depth].turn.items; }
  void start();
  /// Waits for the oldest batch. The result is valid until `next_items` is used.
  const Turn& finish();

 private:
  /// A multiple of the queues, so that a stage's graphs always belong to the same one.
  static constexpr int depth = 2 * lane_count;

  struct Replay {
    bool is_warm = false;
    std::unique_ptr<Graph> graph;
  };
  struct Stage {
    Turn turn;
    BatchMemory memory;
    Records slots;
    QueueId kernels;
    EventId done;
    /// By the number of items.
    std::vector<Replay> replays;
  };

  struct Channel {
    /// How much input it has had.
    Index position = 0;
    Index last_batch = -1;
  };

  Records allocate(bool pinned, Index count, Index stride, const std::string& what);
  void write_headers(const Stage& stage);
  void follow_earlier_items(const Stage& stage, Index batch);
  void enqueue(Stage& stage, QueueId upload, QueueId download, bool by_kernel);
  void enqueue_small(Stage& stage);
  void run_kernels(Stage& stage, const Space& space);

  Group group_;
  Backend& backend_;
  BatcherPlan plan_;
  std::string upload_label_;
  std::string download_label_;
  std::vector<BufferPtr> buffers_;
  Records pinned_inputs_;
  Records pinned_outputs_;
  std::array<Stage, depth> stages_;
  std::vector<Channel> channels_;
  Index started_ = 0;
  Index finished_ = 0;
  /// Of a finished batch, so it precedes all that are in flight.
  std::exception_ptr failure_;
};

}  // namespace pk::detail
