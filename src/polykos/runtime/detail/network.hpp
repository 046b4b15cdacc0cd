#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include <polykos/comm/ranks.hpp>
#include <polykos/runtime/detail/operation.hpp>

namespace pk::detail {

/// The same bytes, from one device to any number of devices, its own included.
struct Transfer {
  Region from;
  std::vector<Region> to;
  /// For small transfers that one kernel waits for: copy engines would take them one after another.
  bool prefers_kernel = false;
};

/// The route between ranks. Every rank plans the same transfers, and keeps its own part: copies to
/// and from pinned memory, and between them the host's rounds of messages.
class Network {
 public:
  /// `is_direct`: whether MPI is given the devices' own memory.
  Network(std::shared_ptr<Executor> executor, Ranks ranks, bool is_direct);

  /// Only the destinations on other ranks than their source are served.
  std::vector<Operation> plan(const std::string& label, std::span<const Transfer> transfers);
  /// Every rank has a pinned region for each device. This fills those of other ranks' devices from
  /// their owners'.
  Operation share(const std::string& label, std::span<const Region> pinned) const;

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
  Ranks ranks_;
  bool is_direct_;
  Halves outgoing_;
  Halves incoming_;
};

}  // namespace pk::detail
