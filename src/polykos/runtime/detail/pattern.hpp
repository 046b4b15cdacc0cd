#pragma once

#include <functional>
#include <memory>
#include <vector>

#include <polykos/runtime/detail/operation.hpp>

namespace pk::detail {

/// Known bytes to send over a path that is not yet trusted, and a place for them to come back to.
class Pattern {
 public:
  static constexpr Index size = Index{16} << 10;

  explicit Pattern(std::shared_ptr<Executor> executor);

  /// Changes the bytes, so that what an earlier proof left behind cannot pass.
  void renew();
  Region sent() const { return whole(sent_); }
  Region received() const { return whole(received_); }
  BufferPtr make_stop_on(DeviceId device) const;
  /// Waits for `received` to be written.
  bool arrived() const;

 private:
  std::shared_ptr<Executor> executor_;
  BufferPtr sent_;
  BufferPtr received_;
  std::uint64_t seed_ = 0;
};

/// One half by a copy engine and the other by a kernel, since both cross links.
std::vector<Operation> copies_of_both_kinds(QueueId queue, const Region& to, const Region& from);

using ArePeers = std::function<bool(DeviceId, DeviceId)>;
/// Whether a graph delivers the pattern through every device in turn. It has what a step's graph
/// has: a kernel on each device, and peer copies wherever they are used.
bool graph_delivers_pattern(const std::shared_ptr<Executor>& executor, const ArePeers& are_peers);

}  // namespace pk::detail
