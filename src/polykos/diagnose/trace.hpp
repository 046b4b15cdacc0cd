#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace pk::diagnose {

/// A time on the trace's clock, or a duration.
using Nanoseconds = std::int64_t;

/// What an event stands for.
enum class EventKind : std::uint8_t {
  kernel,    ///< On a device.
  memset,    ///< On a device.
  copy,      ///< On a device.
  wait,      ///< A device's queue waits for another device.
  call,      ///< A host thread is inside CUDA or the library.
  file,      ///< A host thread reads or writes a file.
  set_up,    ///< A host thread starts Polykos, or loads or compiles kernels.
  overhead,  ///< A host thread works for the tracer.
  messages,  ///< A host thread exchanges messages with other ranks.
};

/// Where a copy goes.
enum class Direction : std::uint8_t {
  none,       ///< It is no copy, or the trace does not say.
  upload,     ///< From the host to a device.
  download,   ///< From a device to the host.
  on_device,  ///< Within one GPU.
  peer,       ///< From one GPU to another.
  on_host     ///< Within the host.
};

/// Numbers that a kind of event lacks keep these defaults.
struct Event {
  Nanoseconds start = 0;           ///< When it began.
  Nanoseconds end = 0;             ///< When it ended.
  std::int64_t bytes = 0;          ///< What it moved or allocated.
  std::uint64_t host_address = 0;  ///< Where a copy's end in host memory lies.
  std::uint64_t correlation = 0;   ///< Shared by a call and the work that it queued.
  std::int32_t name = 0;           ///< An index into `Trace::names`.
  std::int32_t device = -1;        ///< An index into `Trace::devices`.
  std::int32_t lane = 0;           ///< The stream or the host thread, unique over all processes.
  std::int32_t process = 0;        ///< Its process, numbered from 0.
  float blocks = 0;                ///< A kernel's grid.
  EventKind kind = EventKind::kernel;     ///< What it stands for.
  Direction direction = Direction::none;  ///< Of a copy.
  bool is_pageable = false;               ///< A copy whose host memory is not pinned.
  bool is_staged = false;    ///< One leg of a copy between devices that goes through the host.
  bool is_for_mpi = false;   ///< A copy between a device and the buffer of a message.
  bool is_labelled = false;  ///< Queued by Polykos.
  bool on_default_stream = false;  ///< On CUDA's legacy default stream.
  bool in_graph = false;           ///< A node of a CUDA graph.

  /// From its start to its end.
  Nanoseconds duration() const { return end - start; }
  /// Whether it is a kernel or a memset.
  bool computes() const { return kind == EventKind::kernel || kind == EventKind::memset; }
  /// Whether it is one of those, or a copy.
  bool is_device_work() const { return computes() || kind == EventKind::copy; }
  /// Whether it belongs to a host thread.
  bool is_on_host() const { return !is_device_work() && kind != EventKind::wait; }
};

/// A GPU, a green context, or a device of a Polykos group.
struct TracedDevice {
  std::string name;           ///< Such as "NVIDIA H200".
  std::string kind = "gpu";   ///< Or "slice" or "simulated".
  int multiprocessors = 0;    ///< 0 if unknown.
  std::optional<int> rank{};  ///< The rank that uses it, in an MPI job.
  std::string uuid{};         ///< Of its GPU; empty if unknown.
};

/// One end of a message between ranks.
struct MessageEnd {
  std::uint64_t correlation = 0;  ///< That of the `messages` event, which no other such event has.
  std::uint64_t number = 0;       ///< Shared with the other end.
  bool is_sent = false;           ///< False at the receiving end.
};

/// What tracing adds to the time that queueing work takes.
struct TracingCost {
  Nanoseconds call = 0;  ///< For each launch or copy.
  Nanoseconds node = 0;  ///< For each node of a graph.
};

/// What one run did, over all its processes, on one clock. Events are in no particular order.
struct Trace {
  std::string program;                   ///< The name of the first process.
  std::vector<TracedDevice> devices;     ///< All that any process used.
  std::vector<std::string> names;        ///< Each distinct label, symbol or call.
  std::vector<Event> events;             ///< Those of devices and of host threads.
  std::vector<MessageEnd> message_ends;  ///< Both ends of each message, where they were traced.
  int processes = 1;                     ///< How many left a trace.
  int missing_ranks = 0;                 ///< Those of the job that left no trace.
  Nanoseconds clock_error = 0;      ///< The most by which a rank's clock may differ from rank 0's.
  std::int64_t dropped_events = 0;  ///< Those that the tracer could not write in time.
  bool is_complete = true;          ///< False if a process ended without closing its trace.
  bool has_one_clock = true;        ///< False if the hosts' clocks could not be compared.
  TracingCost plain_cost;           ///< For work that the program queued through CUDA.
  TracingCost labelled_cost;        ///< For work that Polykos queued.

  /// Whether two ranks have devices on one GPU.
  bool do_ranks_share_a_gpu() const {
    std::map<std::string, int> users;
    return std::ranges::any_of(devices, [&](const TracedDevice& device) {
      return device.rank && !device.uuid.empty() &&
             users.try_emplace(device.uuid, *device.rank).first->second != *device.rank;
    });
  }
};

}  // namespace pk::diagnose
