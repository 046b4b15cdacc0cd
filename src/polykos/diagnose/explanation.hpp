#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace pk::diagnose {

enum class Cause : std::uint8_t {
  host_staged_exchange,
  pageable_copy,
  bulk_readback,
  device_wide_sync,
  default_stream,
  launch_bound,
  thread_contention,
  host_gap,
  allocation_in_loop,
  late_start,
  imbalance,
  serialized_devices,
  too_little_work,
  network,
  start_up,
};
inline constexpr int cause_count = 15;

/// Such as "host-staged-exchange".
std::string_view cause_name(Cause cause);

/// Such as "1.5 ms".
std::string duration_text(double seconds);

struct Finding {
  Cause cause = Cause::host_gap;
  /// Averaged over the devices, so it compares with the run's time. No second is in two findings.
  double seconds_lost = 0;
  /// Of `Explanation::seconds`. For start-up, of that and the start-up together.
  double share = 0;
  std::string evidence;  ///< A sentence. Names in it are the program's, and may hold any text.
  std::string subject;   ///< The kernel, copy or call that the evidence is about.
  std::int64_t count = 0;
  std::int64_t bytes = 0;
  std::string cuda_fix;
  std::string polykos_fix;
};

/// Where one device's time went, in seconds. The five add up to `Explanation::seconds`.
struct DeviceTime {
  std::string name;
  std::string kind;  ///< "gpu", "slice" or "simulated".
  double computing = 0;
  double copying = 0;  ///< With no kernel running.
  double waiting = 0;  ///< For another device, or a slower rank.
  double idle = 0;     ///< Because of the host.
  double network = 0;  ///< While messages travel, or are staged with no kernel running.
  std::optional<int> rank{};
};

/// The POP factors, each from 0 to 1. The last three multiply to the first.
struct Factors {
  double parallel = 1;
  double load_balance = 1;
  double communication = 1;
  double orchestration = 1;
};

/// One bar of a timeline. Times are seconds from the start of the step, and lie within it.
struct StepEvent {
  enum Kind { kernel, copy, wait, call, file, network };

  int row = 0;  ///< An index into `Step::rows`.
  Kind kind = kernel;
  std::string name;
  double start = 0;
  double seconds = 0;
};

/// A repetition of median length, as traced, or the whole run if nothing repeats.
struct Step {
  double seconds = 0;
  std::int64_t repetitions = 1;
  std::vector<std::string> rows;  ///< Such as "device 0, stream 1" and "host thread 0".
  std::vector<StepEvent> events;  ///< At most 500, the longest ones, by start.
};

struct Explanation {
  std::string program;
  std::string verdict;  ///< One sentence.
  /// False for simulated devices. There are then no findings, and the verdict says why.
  bool times_are_real = true;
  double seconds = 0;  ///< Without start-up and without `tracing_seconds`.
  double start_up_seconds = 0;
  double tracing_seconds = 0;  ///< What tracing is estimated to have added.
  std::vector<DeviceTime> devices;
  Factors factors;
  /// Largest first, but start-up last, since it does not grow with the work.
  std::vector<Finding> findings;
  Step step;
  std::vector<std::string> notes;  ///< Sentences on the correction for tracing, lost events, etc.

  bool has_ranks() const {
    return std::ranges::any_of(devices, [](const DeviceTime& one) { return one.rank.has_value(); });
  }
};

}  // namespace pk::diagnose
