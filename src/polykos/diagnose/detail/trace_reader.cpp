#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <set>
#include <tuple>
#include <unordered_map>

#include <polykos/diagnose/detail/records.hpp>
#include <polykos/diagnose/trace_reader.hpp>
#include <polykos/support/error.hpp>

namespace pk::diagnose {
namespace {

using detail::Key;
using detail::most_bytes;
using detail::most_microseconds;
using detail::Parsed;
using detail::Record;

constexpr int newest_version = 1;
/// What CUPTI adds, measured on an H200 with CUDA 13.0. `polykos explain --help` repeats it.
constexpr TracingCost cupti_plain_cost{.call = 3000, .node = 700};
constexpr TracingCost cupti_labelled_cost{.call = 6200, .node = 1900};

/// Gives each new key the next number.
template <class Map>
std::int32_t number_of(Map& numbers, const typename Map::key_type& key) {
  return numbers.try_emplace(key, static_cast<std::int32_t>(numbers.size())).first->second;
}

class Reader {
 public:
  void read(const std::filesystem::path& path) {
    files_.emplace_back();
    File& file = files_.back();
    file.name = path.string();
    file.first_event = trace_.events.size();
    const Parsed parsed = detail::read_records(path, [&](const Record& record) {
      if (record.section == Record::header) take_header(record, file);
      if (record.section == Record::event) take_event(record, file);
      if (record.section == Record::footer) take_footer(record);
    });
    file.last_event = trace_.events.size();
    check(parsed, file);
  }

  Trace finish() {
    std::map<std::string, Nanoseconds> origins;
    for (const File& file : files_) {
      Nanoseconds& origin = origins.try_emplace(file.clock, file.origin).first->second;
      origin = std::min(origin, file.origin);
    }
    // Processes that use one GPU in the same way share a device, unless they are ranks. The map
    // also puts them in order.
    std::map<Identity, std::int32_t> devices;
    for (const File& file : files_) {
      for (const auto& [number, known] : file.described) devices[identity(file, known)] = 0;
    }
    for (auto& [key, index] : devices) {
      index = static_cast<std::int32_t>(trace_.devices.size());
      trace_.devices.emplace_back();
    }
    for (const File& file : files_) place(file, origins[file.clock], devices);
    trace_.has_one_clock = origins.size() <= 1;
    trace_.processes = std::max(static_cast<int>(processes_.size()), 1);
    trace_.missing_ranks = std::max(job_size_ - static_cast<int>(ranks_.size()), 0);
    trace_.names.resize(names_.size());
    for (const auto& [name, index] : names_) trace_.names[index] = name;
    return std::move(trace_);
  }

 private:
  struct Described {
    TracedDevice device;
    std::uint64_t position;
    std::uint64_t process;
  };
  struct File {
    std::string name;
    std::string host;
    std::string clock;  ///< The host on whose clock `origin` is.
    Nanoseconds origin = 0;
    bool is_merged = false;
    std::map<std::uint64_t, int> ranks;  ///< By process.
    bool is_ours = false;
    bool is_timed = true;
    std::size_t records = 0;
    std::string fault;  ///< The first, kept until we know that this is a trace at all.
    std::size_t first_event = 0;
    std::size_t last_event = 0;
    std::map<std::pair<std::uint64_t, std::uint64_t>, std::int32_t> devices;
    std::map<std::int32_t, Described> described;
  };
  using Identity =
      std::tuple<std::optional<int>, std::string, std::uint64_t, std::string, std::string>;

  static std::optional<int> rank_of(const File& file, const Described& known) {
    const auto found = file.ranks.find(known.process);
    return found == file.ranks.end() ? std::nullopt : std::optional(found->second);
  }

  static Identity identity(const File& file, const Described& known) {
    return {rank_of(file, known), file.host, known.position, known.device.kind, known.device.uuid};
  }

  [[noreturn]] static void refuse(const File& file, std::string_view reason) {
    throw InputError(fmt::format("{}: {}", file.name, reason));
  }

  static void check(const Parsed& parsed, const File& file) {
    if (parsed.end == Parsed::cut_short && parsed.bytes <= 1) refuse(file, "the file is empty");
    if (parsed.end == Parsed::cut_short && (file.is_ours || file.records == 0)) {
      refuse(file, fmt::format("the trace is truncated after {} bytes; copy or record it again",
                               parsed.bytes - 1));
    }
    if (!file.is_ours) {
      refuse(file,
             "not a Polykos trace; record one with --trace, or run the program with "
             "'polykos explain -- PROGRAM'");
    }
    if (parsed.end != Parsed::whole) {
      refuse(file, fmt::format("the trace is damaged: it is not JSON at byte {}", parsed.bytes));
    }
    if (!file.fault.empty()) refuse(file, "the trace is damaged: " + file.fault);
    if (file.described.size() < file.devices.size()) {
      refuse(file, "the trace is damaged: it has events on a device that it does not describe");
    }
  }

  /// Exact, and small enough that a few can be added. An impossible one becomes 0.
  static Nanoseconds time_in(const Record& record, Key key) {
    return std::abs(record.number(key)) < 0x1p61 ? static_cast<Nanoseconds>(record.whole(key)) : 0;
  }

  void take_header(const Record& record, File& file) {
    if (record.text(Key::format) != "polykos-trace") return;
    const double version = record.number(Key::version);
    if (version < 1) refuse(file, "the trace is damaged: it has no format version");
    if (version > newest_version) {
      refuse(file, fmt::format("the trace has format version {}, and this Polykos reads up to {}; "
                               "use a newer one",
                               version, newest_version));
    }
    file.is_ours = true;
    file.clock = file.host = record.text(Key::host);
    file.origin = time_in(record, Key::origin_ns);
    file.is_merged = record.flag(Key::merged);
    file.is_timed = !record.has_number(Key::timed) || record.flag(Key::timed);
    if (trace_.program.empty()) trace_.program = record.text(Key::program);
    if (record.text(Key::source) == "cupti") {
      trace_.plain_cost = cupti_plain_cost;
      trace_.labelled_cost = cupti_labelled_cost;
    }
  }

  void take_footer(const Record& record) {
    if (record.has_number(Key::complete) && !record.flag(Key::complete)) trace_.is_complete = false;
    trace_.dropped_events +=
        static_cast<std::int64_t>(std::clamp(record.number(Key::dropped_events), 0.0, most_bytes));
  }

  void take_rank(const Record& record, File& file) {
    const auto count = [&](Key key) {
      return static_cast<int>(std::clamp(record.number(key), 0.0, 1e9));
    };
    if (!file.is_merged && file.ranks.empty()) {
      file.clock = record.text(Key::clock);
      file.origin -= time_in(record, Key::clock_offset_ns);
    }
    ranks_.insert(file.ranks[record.whole(Key::pid)] = count(Key::rank));
    job_size_ = std::max(job_size_, count(Key::ranks));
    trace_.clock_error = std::max(trace_.clock_error, time_in(record, Key::clock_error_ns));
  }

  void take_messages(const Record& record, Event& event) {
    event.correlation = trace_.events.size();
    for (const bool is_sent : {true, false}) {
      for (const std::uint64_t number : is_sent ? record.sent : record.received) {
        trace_.message_ends.push_back({event.correlation, number, is_sent});
      }
    }
  }

  static std::int32_t device_of(const Record& record, File& file) {
    return number_of(file.devices, {record.whole(Key::pid), record.whole(Key::device)});
  }

  static void take_device(const Record& record, File& file) {
    const std::string& kind = record.text(Key::kind);
    const int multiprocessors = static_cast<int>(std::clamp(record.number(Key::sms), 0.0, 1e6));
    const bool is_whole_gpu = kind == "gpu" && record.has_text(Key::uuid);
    const std::uint64_t position = record.has_number(Key::index) ? record.whole(Key::index)
                                   : is_whole_gpu                ? 0
                                                                 : record.whole(Key::device);
    file.described[device_of(record, file)] = {
        {record.text(Key::device_name), kind, multiprocessors, {}, record.text(Key::uuid)},
        position,
        record.whole(Key::pid)};
  }

  void take_event(const Record& record, File& file) {
    ++file.records;
    const std::string_view phase = record.text(Key::ph);
    if (phase == "M" && record.text(Key::name) == "device") take_device(record, file);
    if (phase == "M" && record.text(Key::name) == "rank") take_rank(record, file);
    if (phase != "X" || !file.fault.empty()) return;
    auto [event, fault] = detail::decode_event(record);
    if (trace_.events.size() >= std::numeric_limits<std::int32_t>::max()) fault = "is one too many";
    if (fault != nullptr) file.fault = fmt::format("event {} {}", file.records, fault);
    if (!event) return;
    event->name = number_of(names_, record.text(Key::name));
    event->process = number_of(processes_, {files_.size(), record.whole(Key::pid)});
    if (!event->is_on_host()) event->device = device_of(record, file);
    const Key lane =
        event->is_on_host() || !record.has_number(Key::stream) ? Key::tid : Key::stream;
    event->lane = number_of(lanes_, {event->process, event->device, record.whole(lane)});
    if (event->kind == EventKind::messages) take_messages(record, *event);
    trace_.events.push_back(*event);
  }

  /// Moves a file's events to the common clock and the common devices.
  void place(const File& file, Nanoseconds origin, std::map<Identity, std::int32_t>& devices) {
    if (static_cast<double>(file.origin) - static_cast<double>(origin) > 1e3 * most_microseconds) {
      refuse(file, "it began months after the other traces, so it is not of the same run");
    }
    std::vector<std::int32_t> common;
    for (const auto& [number, known] : file.described) {
      common.push_back(devices[identity(file, known)]);
      trace_.devices[common.back()] = known.device;
      trace_.devices[common.back()].rank = rank_of(file, known);
      if (!file.is_timed) trace_.devices[common.back()].kind = "simulated";
    }
    const Nanoseconds shift = file.origin - origin;
    for (std::size_t index = file.first_event; index < file.last_event; ++index) {
      Event& event = trace_.events[index];
      event.start += shift;
      event.end += shift;
      if (event.device >= 0) event.device = common[event.device];
    }
  }

  Trace trace_;
  std::vector<File> files_;
  std::set<int> ranks_;
  int job_size_ = 0;
  std::unordered_map<std::string, std::int32_t> names_;
  std::map<std::pair<std::size_t, std::uint64_t>, std::int32_t> processes_;
  std::map<std::tuple<std::int32_t, std::int32_t, std::uint64_t>, std::int32_t> lanes_;
};

}  // namespace

Trace read_trace(const std::vector<std::filesystem::path>& files) {
  Reader reader;
  for (const std::filesystem::path& file : files) reader.read(file);
  return reader.finish();
}

}  // namespace pk::diagnose
