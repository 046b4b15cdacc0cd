#pragma once

#include <cstddef>
#include <cstring>
#include <initializer_list>
#include <span>
#include <vector>

#include <polykos/support/error.hpp>
#include <polykos/support/index.hpp>

namespace pk::workload::detail {

template <class T>
std::span<const std::byte> bytes_of(const T& value) {
  return std::as_bytes(std::span(&value, 1));
}

/// The parts end to end, with room to spare for a message's envelope.
inline std::vector<std::byte> joined(std::initializer_list<std::span<const std::byte>> parts) {
  std::size_t size = 64;
  for (const std::span<const std::byte> part : parts) size += part.size();
  std::vector<std::byte> bytes;
  bytes.reserve(size);
  for (const std::span<const std::byte> part : parts) {
    bytes.insert(bytes.end(), part.begin(), part.end());
  }
  return bytes;
}

/// Takes a checkpoint's segment apart, from the front.
class SegmentParts {
 public:
  explicit SegmentParts(std::span<const std::byte> segment) : rest_(segment) {}

  /// Its checksum holds, so only another program's segment can fail this.
  static void require(bool condition) {
    if (!condition) throw InputError("the checkpoint's segments do not belong to this workload");
  }

  template <class T>
  std::vector<T> take(Index count) {
    require(count >= 0 && static_cast<std::size_t>(count) <= rest_.size() / sizeof(T));
    std::vector<T> values(count);
    if (count > 0) std::memcpy(values.data(), rest_.data(), count * sizeof(T));
    rest_ = rest_.subspan(count * sizeof(T));
    return values;
  }

  template <class T>
  T take() {
    return take<T>(1).front();
  }

 private:
  std::span<const std::byte> rest_;
};

}  // namespace pk::workload::detail
