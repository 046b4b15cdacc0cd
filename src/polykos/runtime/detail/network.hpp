#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include <polykos/runtime/detail/operation.hpp>
#include <polykos/runtime/detail/rank_devices.hpp>

namespace pk::detail {

/// The same bytes, from one device to any number of devices, its own included.
struct Transfer {
  Region from;
  std::vector<Region> to;
  /// For small transfers that one kernel waits for: copy engines would take them one after another.
  bool prefers_kernel = false;
};

/// The route between ranks: copies to and from pinned memory, and between them the host's rounds of
/// messages. Messages match by their order alone. So any two ranks must list the transfers between
/// them in the same order, and with the same sizes; they may leave out all others.
class Network {
 public:
  Network(std::shared_ptr<Executor> executor, std::shared_ptr<const RankDevices> devices);

  /// From now on, MPI is given the devices' own memory.
  void make_direct() { is_direct_ = true; }
  /// Holds memory that MPI may still use, for messages that were given up.
  void keep(const std::vector<BufferPtr>& buffers) { kept_ = buffers; }

  /// Only the destinations on other ranks than their source are served.
  std::vector<Operation> plan(const std::string& label, std::span<const Transfer> transfers);

 private:
  struct Message {
    int rank;
    Region region;
  };

  /// One chunk of each transfer.
  struct Round {
    std::vector<Operation> downloads;
    std::vector<Message> sends;
    std::vector<Message> receives;
    std::vector<Operation> uploads;
  };

  /// Pinned memory with a half for even rounds and a half for odd ones.
  struct Halves {
    BufferPtr buffer;
    Index used = 0;
  };

  int rank_of(const Region& region) const;
  Region next(Halves& halves, Index round, Index bytes);
  void plan_chunk(const std::string& label, const Transfer& transfer, Index turn, Round& round);
  Operation messages(const std::string& label, std::span<const Message> sends,
                     std::span<const Message> receives, bool has_more) const;

  std::shared_ptr<Executor> executor_;
  std::shared_ptr<const RankDevices> devices_;
  bool is_direct_ = false;
  std::vector<BufferPtr> kept_;
  Halves outgoing_;
  Halves incoming_;
};

}  // namespace pk::detail
