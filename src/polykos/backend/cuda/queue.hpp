#pragma once

#include <memory>
#include <shared_mutex>
#include <vector>

#include <polykos/backend/cuda/calls.hpp>
#include <polykos/backend/detail/backend.hpp>

namespace pk::detail::cuda {

/// A stream that ignores the default stream, with its events and its Kokkos instance.
class Queue {
 public:
  /// `slice` is null for a whole GPU.
  Queue(Session& session, int gpu, CUgreenCtx slice, Lane lane, unsigned event_flags);
  ~Queue();
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;

  int gpu() const { return gpu_; }
  cudaStream_t stream() const { return stream_.get(); }
  const Space& space() const { return *space_; }
  /// Made at first use.
  cudaEvent_t event(int slot);

 private:
  Session& session_;
  int gpu_;
  unsigned event_flags_;
  Stream stream_;
  std::vector<Event> events_;
  std::unique_ptr<Space> space_;
};

/// Captures share this. Waiting for a whole GPU would break them, so that takes it alone.
std::shared_mutex& capture_mutex();

/// See Backend::capture.
std::unique_ptr<Graph> capture_graph(const Queue& origin, const std::function<void()>& enqueue);

}  // namespace pk::detail::cuda
