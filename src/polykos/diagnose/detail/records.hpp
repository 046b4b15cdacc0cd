#pragma once

#include <array>
#include <bitset>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <polykos/diagnose/trace.hpp>

// The JSON of a trace file as a stream of flat records, so that no file is ever held in memory.
namespace pk::diagnose::detail {

/// The keys that we read, as docs/formats.md names them. An event's `args` count as its own keys.
enum class Key : std::uint8_t {
  format,
  version,
  host,
  program,
  source,
  timed,
  origin_ns,
  merged,
  rank,
  ranks,
  clock,
  clock_offset_ns,
  clock_error_ns,
  complete,
  dropped_events,
  ph,
  cat,
  name,
  pid,
  tid,
  ts,
  dur,
  device,
  kind,
  device_name,
  uuid,
  sms,
  index,
  stream,
  lane,
  default_stream,
  correlation,
  graph,
  blocks,
  bytes,
  direction,
  from,
  to,
  host_address,
  route,
  waits_for,
  sent,
  received,
  unknown,
};

class Record {
 public:
  enum Section { header, event, footer };

  Section section = header;
  std::vector<std::uint64_t> waits_for;
  std::vector<std::uint64_t> sent;
  std::vector<std::uint64_t> received;

  void clear() {
    numeric_.reset();
    textual_.reset();
    waits_for.clear();
    sent.clear();
    received.clear();
  }
  void set(Key key, double number, std::uint64_t whole) {
    numeric_.set(slot(key));
    values_[slot(key)].number = number;
    values_[slot(key)].whole = whole;
  }
  void set(Key key, const std::string& text) {
    textual_.set(slot(key));
    values_[slot(key)].text = text;
  }

  bool has_number(Key key) const { return numeric_[slot(key)]; }
  bool has_text(Key key) const { return textual_[slot(key)]; }
  /// These give 0, false or "" for a value that is absent or of another type.
  double number(Key key) const { return has_number(key) ? values_[slot(key)].number : 0; }
  std::uint64_t whole(Key key) const { return has_number(key) ? values_[slot(key)].whole : 0; }
  bool flag(Key key) const { return whole(key) != 0; }
  const std::string& text(Key key) const { return has_text(key) ? values_[slot(key)].text : none_; }

 private:
  static constexpr std::size_t slots = static_cast<std::size_t>(Key::unknown) + 1;
  static std::size_t slot(Key key) { return static_cast<std::size_t>(key); }

  struct Value {
    double number = 0;
    std::uint64_t whole = 0;
    std::string text;
  };
  std::array<Value, slots> values_;
  std::bitset<slots> numeric_;
  std::bitset<slots> textual_;
  std::string none_;
};

/// Months, and far from where sums of nanoseconds overflow.
inline constexpr double most_microseconds = 1e13;
inline constexpr double most_bytes = 0x1p50;

/// Neither is set for a kind of event that we do not use.
struct Decoded {
  std::optional<Event> event;  ///< Without its name, process, device and lane.
  const char* fault = nullptr;
};
Decoded decode_event(const Record& record);

struct Parsed {
  enum End { whole, cut_short, not_json } end = whole;
  std::size_t bytes = 0;  ///< How far it got, unless whole.
};

/// Passes on `otherData`, each of `traceEvents` and `metadata`, in the file's order. Throws
/// InputError if the file cannot be read.
Parsed read_records(const std::filesystem::path& file,
                    const std::function<void(const Record&)>& take);

}  // namespace pk::diagnose::detail
