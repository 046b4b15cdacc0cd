#pragma once

#include <memory>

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

/// Whether a graph that passes the pattern through every device in turn delivers it.
bool graph_delivers_pattern(const std::shared_ptr<Executor>& executor);

}  // namespace pk::detail
