#pragma once

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include <polykos/backend/device_info.hpp>
#include <polykos/trace/detail/annotation.hpp>
#include <polykos/trace/detail/events.hpp>
#include <polykos/trace/detail/recent_map.hpp>
#include <polykos/trace/detail/trace_writer.hpp>

namespace pk::detail {

/// One process's trace: it numbers the devices, lays out their tracks and writes the events. Any
/// thread may call it. On GPUs, a subclass in the tracer library feeds it from CUPTI.
class Tracer {
 public:
  /// Throws WriteError.
  Tracer(const TraceTarget& target, bool is_timed) : writer_(target, is_timed) {}
  virtual ~Tracer() { Tracer::close(); }
  Tracer(const Tracer&) = delete;
  Tracer& operator=(const Tracer&) = delete;

  void add_file(const TraceTarget& target);
  bool has_file(const std::filesystem::path& path);
  /// The tracer library cannot see the program's thread-local variables, so it is given a reader.
  virtual void read_annotations_with(AnnotationPtr (* /*reader*/)()) {}

  /// The trace's number for the device at `index` of a group. Equal groups share numbers.
  int number_group_device(const DeviceInfo& info, int index);
  /// The number for work that Polykos did not issue. `green_context` is 0 for a whole GPU.
  int number_other_device(const DeviceInfo& info, std::uint32_t green_context);
  /// The first of `count` stream numbers that nothing else in the trace has.
  std::uint32_t number_queues(std::uint32_t count) { return next_queue_.fetch_add(count); }

  /// Only the first call counts.
  void describe_rank(const TraceRank& place);
  void describe_group(const std::string& description, int devices);
  /// Also writes the wait before the event, if it had one.
  void write(DeviceEvent event);
  void write(const HostEvent& event);
  void write(const NetworkEvent& event);
  void count_dropped(std::uint64_t events);
  void flush();
  /// Completes the file. Later events are ignored.
  virtual void close();

 private:
  struct Device {
    DeviceInfo info;
    std::optional<int> index;
    std::uint32_t green_context = 0;
  };
  struct Track {
    int number = 0;
    std::int64_t busy_until = 0;
  };

  int add(const Device& device);
  Track& track_of(const TraceQueue& queue);
  JsonText begin_on(const Track& track, const DeviceEvent& event);

  std::mutex mutex_;
  TraceWriter writer_;
  std::optional<int> rank_;
  std::vector<Device> devices_;
  RecentMap<std::uint64_t, Track> tracks_{4096};
  int tracks_made_ = 0;
  std::atomic<std::uint32_t> next_queue_{1'000'000};
};

/// What the tracer library offers a Polykos program.
struct TracerLibrary {
  /// The trace that injection has opened, or null.
  std::shared_ptr<Tracer> (*injected)();
  std::shared_ptr<Tracer> (*open)(const TraceTarget& target);
};

/// The library's variable of that type. Both sides compile this folder's classes, so raise the
/// number when the layout of one changes.
inline constexpr const char* tracer_symbol = "polykos_tracer_2";

}  // namespace pk::detail
