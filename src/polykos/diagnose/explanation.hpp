#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace pk::diagnose {

/// Why time is lost. `polykos explain --help` says how each is recognised.
enum class Cause : std::uint8_t {
  host_staged_exchange,  ///< Data pass between devices through host memory.
  pageable_copy,         ///< A copy is slower than it would be from pinned memory.
  bulk_readback,         ///< Whole results are copied back to the host.
  device_wide_sync,      ///< The host waits for a whole device before it queues more.
  default_stream,        ///< Independent work takes turns on the default stream.
  launch_bound,          ///< The work is too small to hide the cost of launching it.
  thread_contention,     ///< Threads queue for the driver with such small work.
  host_gap,              ///< The host works while the device has nothing to do.
  allocation_in_loop,    ///< Memory, streams or graphs are made again and again.
  late_start,            ///< One device begins after the others.
  imbalance,             ///< A device waits for one that has more to compute.
  serialized_devices,    ///< Devices take turns for any other reason.
  too_little_work,       ///< The kernels leave SMs empty.
  network,               ///< Messages travel, and no kernel hides them.
  start_up,              ///< Nothing runs yet, or any more.
};
/// How many values `Cause` has.
inline constexpr int cause_count = 15;

/// Such as "host-staged-exchange".
std::string_view cause_name(Cause cause);

/// Such as "1.5 ms".
std::string duration_text(double seconds);

/// What one cause cost, and what to do about it.
struct Finding {
  Cause cause = Cause::host_gap;  ///< What the time was lost to.
  /// Averaged over the devices, so it compares with the run's time. No second is in two findings.
  double seconds_lost = 0;
  /// Of `Explanation::seconds`. For start-up, of that and the start-up together.
  double share = 0;
  std::string evidence;     ///< A sentence. Names in it are the program's, and may hold any text.
  std::string subject;      ///< The kernel, copy or call that the evidence is about.
  std::int64_t count = 0;   ///< How many events the evidence covers.
  std::int64_t bytes = 0;   ///< How much they moved.
  std::string cuda_fix;     ///< What to change in a plain CUDA program.
  std::string polykos_fix;  ///< What to use in Polykos.
};

/// Where one device's time went, in seconds. The five add up to `Explanation::seconds`.
struct DeviceTime {
  std::string name;           ///< Such as "NVIDIA H200".
  std::string kind;           ///< "gpu", "slice" or "simulated".
  double computing = 0;       ///< With a kernel or a memset running.
  double copying = 0;         ///< With no kernel running.
  double waiting = 0;         ///< For another device, or a slower rank.
  double idle = 0;            ///< Because of the host.
  double network = 0;         ///< While messages travel, or are staged with no kernel running.
  std::optional<int> rank{};  ///< The rank that uses it, in an MPI job.
};

/// The POP factors, each from 0 to 1. The last three multiply to the first.
struct Factors {
  double parallel = 1;      ///< The mean computing time over the run's time.
  double load_balance = 1;  ///< The mean computing time over the largest.
  /// The largest computing time over the largest time computing, copying or on the network.
  double communication = 1;
  double orchestration = 1;  ///< That last time over the run's.
};

/// One bar of a timeline. Times are seconds from the start of the step, and lie within it.
struct StepEvent {
  /// What the bar stands for.
  enum Kind {
    kernel,  ///< A kernel or a memset.
    copy,    ///< A copy.
    wait,    ///< A queue that waits.
    call,    ///< A host thread's call.
    file,    ///< Reading or writing a file.
    network  ///< Passing messages.
  };

  int row = 0;         ///< An index into `Step::rows`.
  Kind kind = kernel;  ///< What it stands for.
  std::string name;    ///< The label or the call.
  double start = 0;    ///< When it begins.
  double seconds = 0;  ///< How long it lasts.
};

/// A repetition of median length, as traced, or the whole run if nothing repeats.
struct Step {
  double seconds = 0;             ///< How long the step lasts.
  std::int64_t repetitions = 1;   ///< How often the run repeats it.
  std::vector<std::string> rows;  ///< Such as "device 0, stream 1" and "host thread 0".
  std::vector<StepEvent> events;  ///< At most 500, the longest ones, by start.
};

/// Where a run's time went, and why.
struct Explanation {
  std::string program;  ///< The name of the first process that was traced.
  std::string verdict;  ///< One sentence.
  /// False for simulated devices. There are then no findings, and the verdict says why.
  bool times_are_real = true;
  double seconds = 0;               ///< Without start-up and without `tracing_seconds`.
  double start_up_seconds = 0;      ///< What went to `Cause::start_up`.
  double tracing_seconds = 0;       ///< What tracing is estimated to have added.
  std::vector<DeviceTime> devices;  ///< One for each device.
  Factors factors;                  ///< They mean something only if `times_are_real`.
  /// Largest first, but start-up last, since it does not grow with the work.
  std::vector<Finding> findings;
  Step step;                       ///< A typical step, for a timeline.
  std::vector<std::string> notes;  ///< Sentences on the correction for tracing, lost events, etc.

  /// Whether the run was an MPI job.
  bool has_ranks() const {
    return std::ranges::any_of(devices, [](const DeviceTime& one) { return one.rank.has_value(); });
  }
};

}  // namespace pk::diagnose
