#pragma once

#include <polykos/support/index.hpp>

namespace pk {

/// Sizes count elements of the batcher's types.
struct BatcherOptions {
  /// The channels are split between the devices by the group's balance.
  Index channels = 1;
  /// The most that an item may bring. A shorter item still moves its whole slot.
  Index input_size = 0;
  /// What every item gets back.
  Index output_size = 0;
  /// What a channel keeps from one item to the next. It starts as zeros.
  Index state_size = 0;
  /// What an item may use between its kernels, in elements of the state's type.
  Index scratch_size = 0;
  /// The most items in one batch.
  Index batch_size = 256;
  /// The pinned slots of each device, and so the most items that it holds at once.
  Index queue_size = 1024;
  /// Whether small batches are recorded and replayed, as in `repeat`, which cuts their latency. The
  /// function must then queue the same work for the same number of items, and only queue work.
  /// A small batch has up to 64 items, and less than 1 MiB.
  bool replay = false;
};

}  // namespace pk
