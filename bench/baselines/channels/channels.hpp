#pragma once

#include <memory>
#include <span>

#include "baselines/common/rival.hpp"

namespace pk::bench::fir {

inline constexpr int channel_count = 256;
inline constexpr int block_size = 4096;
inline constexpr int tap_count = 65;
/// Each channel's signal repeats after so many blocks, which all sides hold in pinned memory.
inline constexpr int period = 8;

inline float tap(int k) { return static_cast<float>((k * 37) % 23 - 7) / 256; }

inline float sample(int channel, int index) {
  const unsigned word = (channel * period * block_size + index) * 2654435761U;
  return static_cast<float>(word >> 20) / 2048 - 1;
}

/// A channel's last filtered block, and its mean square.
struct LastBlock {
  std::span<const float> samples;
  double power;
};

/// Threads with pinned buffers and a stream each. A call filters `rounds` blocks of every channel.
class ThreadsRival : public Rival {
 public:
  virtual LastBlock last_block(int channel) const = 0;
};

std::shared_ptr<ThreadsRival> make_threads(int threads, int rounds, bool waits_for_each_block);

/// A call copies one block of every channel to the GPU, and at the same time as many bytes back.
std::shared_ptr<Rival> make_link();

}  // namespace pk::bench::fir
