#pragma once

#include <memory>

#include <polykos/runtime/detail/operation.hpp>
#include <polykos/runtime/detail/per_device.hpp>

namespace pk::detail {

/// A ring of pinned memory for each device, handed out in turn. Nothing is given back: the usage
/// logs make each new use wait for the last one.
class Staging {
 public:
  static constexpr Index largest_chunk = Index{4} << 20;
  /// So many consecutive chunks of one size never overlap.
  static constexpr int chunks_in_flight = 7;

  explicit Staging(std::shared_ptr<Executor> executor);
  Region next(DeviceId device, Index bytes);

  /// The chunk size at which both halves of a staged copy of `bytes` keep busy.
  static Index chunk_size(Index bytes);

 private:
  struct Ring {
    BufferPtr buffer;
    Index position = 0;
  };
  std::shared_ptr<Executor> executor_;
  PerDevice<Ring> rings_;
};

}  // namespace pk::detail
