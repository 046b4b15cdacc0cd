#pragma once

#include <chrono>
#include <cstddef>
#include <memory>
#include <optional>
#include <span>

namespace pk::detail {

template <class Byte>
struct Parcel {
  int rank = 0;
  std::span<Byte> bytes;
};
using Outgoing = Parcel<const std::byte>;
using Incoming = Parcel<std::byte>;

/// Messages between processes. Those from one rank to another arrive in order, and the receiver
/// knows each one's size. One thread at a time may use a communicator; others use duplicates.
///
/// A call that waits throws RankEnded, rather than hang, once a rank that it needs has gone.
class Communicator {
 public:
  virtual ~Communicator() = default;
  virtual int rank() const = 0;
  virtual int size() const = 0;
  /// Whether it claims that parcels may lie in a GPU's memory.
  virtual bool takes_gpu_memory() const = 0;
  /// From now on, an exchange that takes longer throws DeviceError. Its parcels may stay in use.
  virtual void set_timeout(std::chrono::seconds /*timeout*/) {}

  /// Returns when all have left and arrived. They may have any size.
  virtual void exchange(std::span<const Outgoing> sends, std::span<const Incoming> receives) = 0;
  /// A rank whose next message is ready to be received, if there is one.
  virtual std::optional<int> next_sender() = 0;
  /// The same ranks, with messages of their own. Every rank makes its duplicates in one order.
  virtual std::shared_ptr<Communicator> duplicate() = 0;
};

}  // namespace pk::detail
