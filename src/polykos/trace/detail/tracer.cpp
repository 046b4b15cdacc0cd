#include <unistd.h>

#include <algorithm>
#include <array>

#include <polykos/trace/detail/tracer.hpp>

namespace pk::detail {

void Tracer::add_file(const TraceTarget& target) {
  const std::lock_guard lock(mutex_);
  writer_.add_file(target);
}

bool Tracer::has_file(const std::filesystem::path& path) {
  const std::lock_guard lock(mutex_);
  return writer_.has_file(path);
}

int Tracer::number_group_device(const DeviceInfo& info, int index) {
  const std::lock_guard lock(mutex_);
  for (int number = 0; number < std::ssize(devices_); ++number) {
    Device& known = devices_[number];
    // A program may have used the GPU by itself before it made the group.
    if (known.info.kind == info.kind && known.info.gpu == info.gpu && known.info.sms == info.sms &&
        known.green_context == 0 && known.index.value_or(index) == index) {
      known.index = index;
      return number;
    }
  }
  return add({info, index});
}

int Tracer::number_other_device(const DeviceInfo& info, std::uint32_t green_context) {
  const std::lock_guard lock(mutex_);
  for (int number = 0; number < std::ssize(devices_); ++number) {
    const Device& known = devices_[number];
    if (known.info.gpu == info.gpu && (known.index || known.green_context == green_context)) {
      return number;
    }
  }
  return add({info, std::nullopt, green_context});
}

int Tracer::add(const Device& device) {
  constexpr std::array<std::string_view, 3> kinds{"gpu", "slice", "simulated"};
  const auto number = static_cast<int>(devices_.size());
  const DeviceInfo& info = devices_.emplace_back(device).info;
  JsonText json = writer_.begin_metadata("device");
  json.number("device", number).text("kind", kinds.at(static_cast<std::size_t>(info.kind)));
  json.text("name", info.name).number("gpu", info.gpu).known("uuid", info.uuid);
  json.number("sms", info.sms);
  if (device.index) json.number("index", *device.index);
  writer_.end(json);
  return number;
}

void Tracer::describe_rank(const TraceRank& place) {
  const std::lock_guard lock(mutex_);
  if (rank_) return;
  rank_ = place.rank;
  writer_.name_process(", rank " + std::to_string(place.rank) + " on " + host_name());
  JsonText json = writer_.begin_metadata("rank");
  json.number("rank", place.rank).number("ranks", place.ranks).text("host", host_name());
  json.number("process", ::getpid()).text("clock", place.clock);
  json.number("clock_offset_ns", place.clock_offset).number("clock_error_ns", place.clock_error);
  writer_.end(json);
  writer_.flush();
}

void Tracer::describe_group(const std::string& description, int devices) {
  const std::lock_guard lock(mutex_);
  JsonText json = writer_.begin_metadata("group");
  writer_.end(json.text("description", description).number("devices", devices));
  writer_.flush();
}

Tracer::Track& Tracer::track_of(const TraceQueue& queue) {
  Track& track = tracks_[static_cast<std::uint64_t>(queue.device) << 32 | queue.stream];
  if (track.number != 0) return track;
  // Above every thread number of Linux, and by device, which is how viewers then list them.
  const int place = rank_.value_or(0) * max_devices + queue.device;
  track.number = 10'000'000 + place % 10'000 * 100'000 + tracks_made_++ % 100'000;
  std::string name(queue.lane);
  if (name.empty()) {
    name = queue.is_default_stream ? "default stream" : "stream " + std::to_string(queue.stream);
  }
  const std::string rank = rank_ ? "rank " + std::to_string(*rank_) + ", " : "";
  JsonText json = writer_.begin_metadata("thread_name", track.number);
  writer_.end(json.text("name", rank + "device " + std::to_string(queue.device) + " " + name));
  return track;
}

JsonText Tracer::begin_on(const Track& track, const DeviceEvent& event) {
  JsonText json =
      writer_.begin_span(event.category, event.name, track.number, event.start, event.end);
  json.number("device", event.queue.device).number("stream", event.queue.stream);
  json.known("lane", event.queue.lane).flag("default_stream", event.queue.is_default_stream);
  return json.known("correlation", event.correlation).flag("graph", event.is_in_graph);
}

void Tracer::write(DeviceEvent event) {
  const std::lock_guard lock(mutex_);
  Track& track = track_of(event.queue);
  // A GPU may stamp a start a little before the last end, and viewers drop spans that cross.
  if (track.busy_until < event.end) event.start = std::max(event.start, track.busy_until);
  const std::int64_t ready = std::max(track.busy_until, event.issued);
  if (!event.after.empty() && ready < event.start) {
    JsonText json = begin_on(track, {"wait", "wait", ready, event.start, event.queue,
                                     event.correlation, event.is_in_graph});
    writer_.end(json.numbers("for", event.after));
  }
  track.busy_until = std::max(track.busy_until, event.end);

  const CopyFacts& copy = event.copy;
  JsonText json = begin_on(track, event);
  json.known("blocks", event.blocks).known("threads", event.threads).known("bytes", copy.bytes);
  json.known("direction", copy.direction).known("from", copy.from).known("to", copy.to);
  json.known("host_address", copy.host_address).known("route", copy.route);
  if (copy.peer) json.number("peer", *copy.peer);
  writer_.end(json);
}

void Tracer::write(const HostEvent& event) {
  const std::lock_guard lock(mutex_);
  JsonText json =
      writer_.begin_span(event.category, event.name, event.thread, event.start, event.end);
  json.known("correlation", event.correlation).known("bytes", event.bytes);
  json.known("stream", event.stream).known("count", event.count);
  if (event.device) json.number("device", *event.device);
  writer_.end(json);
}

void Tracer::write(const NetworkEvent& event) {
  const std::lock_guard lock(mutex_);
  JsonText json = writer_.begin_span("network", "messages", event.thread, event.start, event.end);
  json.known("bytes", event.bytes);
  writer_.end(json.numbers("sent", event.sent).numbers("received", event.received));
}

void Tracer::count_dropped(std::uint64_t events) {
  const std::lock_guard lock(mutex_);
  writer_.count_dropped(events);
}

void Tracer::flush() {
  const std::lock_guard lock(mutex_);
  writer_.flush();
}

void Tracer::close() {
  const std::lock_guard lock(mutex_);
  writer_.close();
}

}  // namespace pk::detail
