#pragma once

#include <cstdint>
#include <deque>
#include <mutex>
#include <vector>

#include <polykos/trace/detail/annotation.hpp>
#include <polykos/trace/detail/recent_map.hpp>

namespace pk::detail::cupti {

/// What the host knew when it issued a piece of device work.
struct Origin {
  std::int64_t issued = 0;
  AnnotationPtr annotation{};
  std::uint64_t to = 0;  ///< A copy's addresses.
  std::uint64_t from = 0;
  /// The streams whose events the work had to wait for. Filled by `find`.
  std::vector<std::uint32_t> awaited_streams{};
};

/// Carries facts from CUDA calls to the records of their work, which arrive later and on another
/// thread. Its memory is bounded: it forgets what has long been out of use.
class Origins {
 public:
  void note_call(std::uint32_t correlation, Origin origin);
  void note_node(std::uint64_t node, AnnotationPtr annotation);
  void note_clone(std::uint64_t node, std::uint64_t original);
  void note_record(const void* event, std::uint32_t stream);
  void note_wait(const void* event, std::uint32_t stream, std::uint32_t correlation);

  /// `node` is 0 outside a graph.
  Origin find(std::uint32_t correlation, std::uint64_t node, std::uint32_t stream);

 private:
  struct StreamWait {
    std::uint32_t correlation = 0;
    std::uint32_t awaited_stream = 0;
  };
  static constexpr std::size_t most_in_flight = std::size_t{1} << 17;

  std::mutex mutex_;
  RecentMap<std::uint32_t, Origin> calls_{most_in_flight};
  RecentMap<std::uint64_t, AnnotationPtr> nodes_{most_in_flight};
  RecentMap<const void*, std::uint32_t> event_streams_{most_in_flight};
  RecentMap<std::uint32_t, std::deque<StreamWait>> waits_{1024};
};

/// Never destroyed, like all that CUPTI's callbacks use: they may run while the process exits.
Origins& origins();

}  // namespace pk::detail::cupti
