#pragma once

#include <exception>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include <polykos/batcher/batcher_options.hpp>
#include <polykos/batcher/detail/layout.hpp>
#include <polykos/kernels/detail/launch.hpp>

namespace pk::detail {

class Dispatcher;

/// Everything behind a Batcher, whatever its types. Its slots co-own it.
class BatcherState {
 public:
  /// Gives the function, with its views pointing at one device.
  using Bind = std::function<BatchWork(const Launch&, const Segment&)>;

  /// `element` holds the size of one element of each kind.
  BatcherState(const Group& group, const std::string& label, const BatcherOptions& options,
               const RecordSizes& element, const AnyFunctor& function, const Bind& bind);
  ~BatcherState();

  const std::string& label() const { return label_; }
  const BatcherOptions& options() const { return options_; }
  DeviceId device_of(Index channel) const;
  Dispatcher& dispatcher_of(Index channel) const { return *dispatchers_[device_of(channel).index]; }
  Index batches() const;

 private:
  Group group_;
  std::string label_;
  BatcherOptions options_;
  Partition partition_;
  /// Keeps alive the tables that the function reads.
  std::vector<Access> tables_;
  /// Null for a device without channels.
  std::vector<std::unique_ptr<Dispatcher>> dispatchers_;
};

/// The hold on one pinned slot.
class SlotLease {
 public:
  using Recipient = std::function<void(const std::byte* output, const std::exception_ptr& failure)>;

  /// Waits for a free slot.
  SlotLease(std::shared_ptr<const BatcherState> batcher, Index channel);
  SlotLease(SlotLease&&) noexcept = default;
  SlotLease& operator=(SlotLease&& other) noexcept;
  ~SlotLease() { release(); }

  const BatcherState& batcher() const;
  std::byte* input() const;
  void submit(Index size);
  /// Submits a copy of the input and gives up the slot. The recipient must not throw.
  void submit_copy(const void* values, Index size, Index element_bytes, Recipient recipient);
  const std::byte* output();

 private:
  enum class Phase { fresh, submitted, collected };

  void require_idle(Index size = 0) const;
  void release() noexcept;

  std::shared_ptr<const BatcherState> batcher_;
  Dispatcher* dispatcher_;
  Index channel_;
  Index slot_;
  Phase phase_ = Phase::fresh;
};

}  // namespace pk::detail
