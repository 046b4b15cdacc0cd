#pragma once

#include <future>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include <polykos/array/view.hpp>
#include <polykos/batcher/detail/batcher_state.hpp>

namespace pk {

/// Defined in <polykos/batcher/batch.hpp>. Code that only submits items needs no Kokkos.
template <class Input, class Output = Input, class State = Output>
class Batch;

/// Joins the small items of any number of threads into batches, each with one upload, one set of
/// launches and one download. A channel's items run in the order in which they were submitted, on
/// one device. It is a handle: the last copy or slot to go finishes every item, and must go on the
/// thread that uses the group. Any thread may call the rest.
///
/// Where the group spans ranks, each has a batcher of its own, with all the channels on its own
/// devices. No item or state crosses between them, so give each rank channels of its own to feed.
///
/// Each device has a thread that starts its batches, with up to four in flight. An item starts at
/// once on an idle device. When a small batch ends on a busy one, the next is held for up to 6 µs,
/// so that the threads just answered can join it. A failure on one device leaves the others
/// working.
template <class Input, class Output = Input, class State = Output>
class Batcher {
  static_assert(detail::is_valid_element<Input>() && detail::is_valid_element<Output>() &&
                detail::is_valid_element<State>());

 public:
  /// Pinned memory for one item of one channel, and the future of that item. It may be used again
  /// after `get`. Destroying it waits for its item and frees it for other threads.
  class Slot {
   public:
    /// Holds what was last put there.
    std::span<Input> input() const {
      return {reinterpret_cast<Input*>(lease_.input()),
              static_cast<std::size_t>(lease_.batcher().options().input_size)};
    }
    /// Sends the whole input, or its first `size` elements, without waiting.
    void submit() { submit(lease_.batcher().options().input_size); }
    void submit(Index size) { lease_.submit(size); }
    /// Waits as the group's `Wait` says. The result is valid until the next `submit`.
    std::span<const Output> get() {
      return {reinterpret_cast<const Output*>(lease_.output()),
              static_cast<std::size_t>(lease_.batcher().options().output_size)};
    }

   private:
    friend Batcher;
    explicit Slot(detail::SlotLease lease) : lease_(std::move(lease)) {}
    detail::SlotLease lease_;
  };

  /// `function(const Batch<Input, Output, State>&)` queues the kernels of one batch, and is never
  /// called by two threads at once. It may capture read views of Replicated tables, which must not
  /// change while the batcher exists. If it throws, so do that batch's items and all later ones on
  /// that device. This call waits for the group.
  template <class Function>
  Batcher(const Group& group, const std::string& label, const BatcherOptions& options,
          const Function& function)
      : state_(std::make_shared<detail::BatcherState>(
            group, label, options,
            detail::RecordSizes{sizeof(Input), sizeof(Output), sizeof(State), sizeof(State)},
            detail::AnyFunctor(function),
            [&function](const detail::Launch& launch, const detail::Segment& segment) {
              return detail::BatchWork(Bound<Function>{launch.bind(function, segment)});
            })) {}

  /// Copies the input, and waits only while the device's queue is full. A future holds no slot.
  std::future<std::vector<Output>> submit(Index channel, std::span<const Input> input) const {
    const auto promise = std::make_shared<std::promise<std::vector<Output>>>();
    auto future = promise->get_future();
    const auto deliver = [promise, size = state_->options().output_size](
                             const std::byte* bytes, const std::exception_ptr& failure) {
      try {
        if (failure) std::rethrow_exception(failure);
        const auto* output = reinterpret_cast<const Output*>(bytes);
        promise->set_value(std::vector<Output>(output, output + size));
      } catch (...) {
        promise->set_exception(std::current_exception());
      }
    };
    detail::SlotLease(state_, channel)
        .submit_copy(input.data(), std::ssize(input), sizeof(Input), deliver);
    return future;
  }

  /// Waits until one of the device's `queue_size` slots is free, so a thread must not hold them all
  /// and ask for more. A slot that is being filled holds up no other item.
  Slot reserve(Index channel) const { return Slot(detail::SlotLease(state_, channel)); }

  /// The device that runs this channel and keeps its state. A measured balance counts as even.
  DeviceId device_of(Index channel) const { return state_->device_of(channel); }
  /// How many batches all devices have started.
  Index batches() const { return state_->batches(); }

 private:
  template <class Function>
  struct Bound {
    Function function;
    void operator()(const detail::Space& space, const detail::BatchMemory& memory) const {
      function(detail::Internals::make<Batch<Input, Output, State>>(space, memory));
    }
  };

  std::shared_ptr<const detail::BatcherState> state_;
};

}  // namespace pk
