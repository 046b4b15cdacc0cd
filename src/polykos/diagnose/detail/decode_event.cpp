#include <algorithm>
#include <cmath>
#include <string_view>

#include <polykos/diagnose/detail/records.hpp>

namespace pk::diagnose::detail {
namespace {

/// Polykos clears arrays with kernels, and its batcher moves items over the link with them.
/// Only its own labels start with "polykos ".
EventKind kind_of_label(std::string_view label) {
  if (label.starts_with("polykos zero ")) return EventKind::memset;
  if (label.starts_with("polykos upload ") || label.starts_with("polykos download ")) {
    return EventKind::copy;
  }
  return EventKind::kernel;
}

std::optional<EventKind> kind_of(const Record& record) {
  const std::string_view category = record.text(Key::cat);
  if (category == "call") return EventKind::call;
  if (category == "kernel")
    return record.has_text(Key::lane) ? kind_of_label(record.text(Key::name)) : EventKind::kernel;
  if (category == "copy") return EventKind::copy;
  if (category == "memset") return EventKind::memset;
  if (category == "io") return EventKind::file;
  if (category == "network") return EventKind::messages;
  if (category == "phase") return EventKind::set_up;
  if (category == "wait") {
    const auto is_other = [&](std::uint64_t device) { return device != record.whole(Key::device); };
    if (std::ranges::any_of(record.waits_for, is_other)) return EventKind::wait;
  }
  if (category != "overhead") return std::nullopt;
  const std::string& name = record.text(Key::name);
  if (name == "command buffer full") return EventKind::call;
  return name == "module loading" || name == "compiling" ? EventKind::set_up : EventKind::overhead;
}

Direction direction_of(std::string_view text) {
  if (text == "h2d") return Direction::upload;
  if (text == "d2h") return Direction::download;
  if (text == "peer") return Direction::peer;
  return text == "h2h" ? Direction::on_host : Direction::on_device;
}

const char* fault_in(const Record& record, const Event& event) {
  const double duration = record.number(Key::dur);
  const double bytes = record.number(Key::bytes);
  if (!record.has_number(Key::ts) || !record.has_number(Key::dur)) return "lacks 'ts' or 'dur'";
  if (duration < 0 || std::abs(record.number(Key::ts)) + duration > most_microseconds) {
    return "has an impossible time";
  }
  if (bytes < 0 || bytes > most_bytes) return "has an impossible size";
  if (!event.is_on_host() && !record.has_number(Key::device)) return "names no device";
  return nullptr;
}

}  // namespace

Decoded decode_event(const Record& record) {
  const std::optional<EventKind> kind = kind_of(record);
  if (!kind) return {};
  Event event;
  event.kind = *kind;
  if (const char* fault = fault_in(record, event)) return {std::nullopt, fault};
  event.start = std::llround(record.number(Key::ts) * 1e3);
  event.end = event.start + std::llround(record.number(Key::dur) * 1e3);
  event.bytes = static_cast<std::int64_t>(record.number(Key::bytes));
  event.correlation = record.whole(Key::correlation);
  event.blocks = static_cast<float>(std::clamp(record.number(Key::blocks), 0.0, most_bytes));
  event.is_labelled = record.has_text(Key::lane);
  event.on_default_stream = record.flag(Key::default_stream);
  event.in_graph = record.flag(Key::graph);
  if (event.kind == EventKind::copy) {
    event.direction = direction_of(record.text(Key::direction));
    event.host_address = record.whole(Key::host_address);
    event.is_pageable = record.text(Key::from) == "pageable" || record.text(Key::to) == "pageable";
    event.is_staged = record.text(Key::route) == "staged";
    event.is_for_mpi = record.text(Key::route) == "mpi";
  }
  return {event};
}

}  // namespace pk::diagnose::detail
