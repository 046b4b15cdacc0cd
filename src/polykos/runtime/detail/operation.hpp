#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include <polykos/backend/detail/backend.hpp>
#include <polykos/runtime/detail/usage_log.hpp>

namespace pk::detail {

class Executor;

/// One allocation, with the log of the queued work that uses it. Destroying it waits for that work.
class Buffer {
 public:
  /// Throws MemoryError, naming `label`, when there is no room.
  Buffer(std::shared_ptr<Executor> executor, Place place, Index bytes, std::string label);
  ~Buffer();
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;

  Place place() const { return place_; }
  Index size() const { return size_; }
  const std::string& label() const { return label_; }
  template <class T = std::byte>
  T* data() const {
    return static_cast<T*>(memory_);
  }
  UsageLog& log() { return log_; }

 private:
  std::shared_ptr<Executor> executor_;
  Place place_;
  Index size_;
  std::string label_;
  void* memory_;
  UsageLog log_;
};

using BufferPtr = std::shared_ptr<Buffer>;

/// Replaces a buffer that is missing or too small, and says whether it did. The old one goes first.
bool grow(BufferPtr& buffer, const std::shared_ptr<Executor>& executor, Place place, Index bytes,
          std::string_view label);

/// Some bytes of a buffer or, with several planes, as many bytes in each. Waits follow from `bytes`
/// alone: the first plane stands for all.
struct Region {
  BufferPtr buffer;
  Interval bytes;
  Index planes = 1;
  /// The bytes from one plane to the next.
  Index pitch = 0;
  /// How far behind `bytes` it really starts.
  Index shift = 0;

  DeviceId device() const { return buffer->place().device; }
  std::byte* data() const { return buffer->data() + bytes.begin + shift; }
  /// In one plane.
  Index size() const { return bytes.size(); }
  Index total_size() const { return size() * planes; }
  Region part(Index offset, Index size) const {
    return {buffer, {bytes.begin + offset, bytes.begin + offset + size}, planes, pitch, shift};
  }
  /// From its first byte to its last, for a buffer whose users do not all see the same planes.
  Region hull() const {
    return {buffer, {bytes.begin + shift, bytes.end + shift + (planes - 1) * pitch}};
  }
  Region plane(Index which) const { return {buffer, bytes, 1, 0, shift + which * pitch}; }
};

inline Region whole(const BufferPtr& buffer) { return {buffer, {0, buffer->size()}}; }

struct Access {
  Region region;
  Usage usage = Usage::read;
};

/// A kernel's pointer to a region. Adds the use to the kernel's accesses, so it cannot be
/// forgotten.
template <class T>
T* access(const Region& region, Usage usage, std::vector<Access>& accesses) {
  accesses.push_back({region, usage});
  return reinterpret_cast<T*>(region.data());
}

/// Messages to and from other ranks. The host waits for their accesses, and then for them.
struct HostWork {
  std::function<void()> run;
  /// Whether it is one round of several, for which the devices are still producing.
  bool has_more = false;
};

/// A launch, a copy or messages, with all the memory that it touches. Its waits follow from the
/// accesses, which also keep that memory alive while the operation is held for replay.
struct Operation {
  QueueId queue;
  std::string label;
  std::vector<Access> accesses;
  std::variant<Work, Copy, HostWork> action;
  /// Work that only simulated devices do, which the counters leave out.
  bool is_check = false;
};

Operation copy_operation(QueueId queue, std::string label, const Region& to, const Region& from,
                         bool by_kernel = false);
/// `to` and `from` start at the box's corner, and cover it for the sake of waits.
Operation box_operation(QueueId queue, std::string label, const Region& to, const Region& from,
                        const BoxCopy& box);
/// Between regions with equally many planes. One with a single plane holds them end to end.
Operation planes_operation(QueueId queue, std::string label, const Region& to, const Region& from);
Operation zero_operation(QueueId queue, const Region& to);

}  // namespace pk::detail
