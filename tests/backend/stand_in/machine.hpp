#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "cuda.h"
#include "cuda_runtime_api.h"
#include "schedule.hpp"

namespace pk::stand_in {

inline constexpr int gpu_count = 4;
inline constexpr int sms_per_gpu = 132;

/// What becomes of a graph over several GPUs.
enum class GraphFault { none, capture_fails, instantiation_fails, launch_fails, work_is_lost };

/// What is wrong with the machine. Links are one-way pairs of GPUs.
struct Faults {
  bool no_gpu = false;
  /// The first GPU cannot address the second.
  std::set<std::pair<int, int>> absent_links;
  /// Copies from the first GPU to the second report success and deliver a wrong byte.
  std::set<std::pair<int, int>> corrupt_links;
  std::size_t bytes_per_gpu = std::size_t{1} << 30;
  std::size_t pinned_bytes = std::size_t{1} << 30;
  GraphFault graphs = GraphFault::none;
};

struct Gpu {
  bool has_context = false;
  std::set<int> enabled_peers;
  /// A kernel has faulted. From then on the GPU runs nothing, and its calls fail.
  bool has_failed = false;
  bool is_default_stream_busy = false;
};

struct Handle {
  int gpu = 0;
  bool is_destroyed = false;
};

struct SmSet {
  std::set<unsigned> sms;
  int gpu = 0;
};

struct Slice : Handle {
  std::set<unsigned> sms;
};

struct Stream : Handle {
  const Slice* slice = nullptr;
  TaskId last = no_task;
  TaskId last_captured = no_task;  ///< Set while the stream is in the capture.
  int spaces = 0;

  int sms() const { return slice != nullptr ? static_cast<int>(slice->sms.size()) : sms_per_gpu; }
};

struct Event : Handle {
  bool is_timed = false;
  TaskId task = no_task;
  int capture = 0;  ///< The number of the capture that last recorded it, or 0.
};

/// Its first task comes before all others, and its last after them.
struct Graph : Handle {
  const Stream* origin = nullptr;
  std::vector<Task> tasks;
  bool is_instance = false;
};

struct Capture {
  const Stream* origin = nullptr;
  std::vector<Task> tasks{};
  bool is_valid = true;
};

/// Four GPUs in host memory, behind the calls in this folder's CUDA headers. It is stricter than
/// CUDA: a call that breaks a rule is a violation even where a driver would let it pass. One exists
/// at a time. Handles outlive their destruction, so that a late use is seen.
struct Machine {
  Machine();
  ~Machine();
  Machine(const Machine&) = delete;
  Machine& operator=(const Machine&) = delete;

  /// Sets the last error, and returns it.
  cudaError_t fail(cudaError_t status);
  /// Records a violation, and fails.
  cudaError_t refuse(std::string violation);
  cudaError_t status_of(int gpu);
  /// For the calls that block or allocate, which break a capture.
  cudaError_t require_no_capture(const std::string& action);
  cudaError_t destroy(Handle& handle, const std::string& kind);
  /// The violations since the last call.
  std::vector<std::string> take_violations() { return std::exchange(violations, {}); }
  /// What has been made and not destroyed.
  std::vector<std::string> leaks() const;

  Faults faults;
  Gpu gpus[gpu_count];
  int current = 0;
  cudaError_t last_error = cudaSuccess;
  Schedule schedule;
  std::map<const std::byte*, std::shared_ptr<Allocation>> allocations;
  std::deque<SmSet> sm_sets;
  std::deque<Slice> slices;
  std::deque<Stream> streams;
  std::deque<Event> events;
  std::deque<Graph> graphs;
  std::optional<Capture> capture;
  int captures_begun = 0;
  std::vector<std::string> violations;
};

Machine& machine();

/// Refuses a stream that cannot take work now.
cudaError_t require_usable(const Stream* stream);
/// Puts the task at the end of a usable stream, or of its part of the capture.
TaskId append(Stream& stream, Task task);

struct Span {
  const void* address = nullptr;
  std::size_t bytes = 0;
};

struct Kernel {
  std::vector<Span> touches{};
  std::function<void()> body{};
  double sm_seconds = 0;  ///< Its duration on one SM.
};

cudaError_t launch(cudaStream_t stream, Kernel kernel);

}  // namespace pk::stand_in
