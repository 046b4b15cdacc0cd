#pragma once

#include <atomic>
#include <deque>
#include <thread>
#include <vector>

#include <polykos/batcher/detail/pipeline.hpp>

namespace pk::detail {

/// The thread that joins one device's waiting items into batches.
class Dispatcher {
 public:
  Dispatcher(const Group& device, BatcherPlan plan);
  /// Finishes every item first.
  ~Dispatcher();

  SlotQueue& queue() { return queue_; }
  std::byte* input(Index slot) const { return inputs_.at(slot) + sizeof(ItemHeader); }
  const std::byte* output(Index slot) const { return outputs_.at(slot); }
  Index batches() const { return batches_; }

 private:
  void run();
  void linger(Index finished);
  bool can_start() const;
  void choose(std::vector<SlotQueue::Request>& items);

  Pipeline pipeline_;
  Records inputs_;
  Records outputs_;
  SlotQueue queue_;
  std::deque<SlotQueue::Request> waiting_;
  std::vector<SlotQueue::Request> passed_over_;
  /// The last batch that each channel was considered for.
  std::vector<Index> last_batch_;
  std::atomic<Index> batches_{0};
  std::jthread thread_;
};

}  // namespace pk::detail
