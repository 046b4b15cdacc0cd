#include <cxxabi.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include <polykos/backend/cupti/origins.hpp>
#include <polykos/backend/cupti/records.hpp>
#include <polykos/backend/detail/gpu_uuid.hpp>

namespace pk::detail::cupti {
namespace {

// Each CUPTI delivers its newest record types, which only ever add fields to the older ones.
#if CUPTI_API_VERSION >= 130000
using KernelRecord = CUpti_ActivityKernel10;
using CopyRecord = CUpti_ActivityMemcpy6;
#else
using KernelRecord = CUpti_ActivityKernel9;
using CopyRecord = CUpti_ActivityMemcpy5;
#endif

constexpr std::size_t longest_name = 300;

template <class Record>
const Record& as(const CUpti_Activity& record) {
  return reinterpret_cast<const Record&>(record);
}

std::string_view memory_name(std::uint8_t kind) {
  constexpr std::array<std::string_view, 8> names{"",       "pageable", "pinned", "device",
                                                  "device", "managed",  "device", "managed"};
  return kind < names.size() ? names[kind] : "";
}

// CUDA arrays count as device memory.
std::string_view copy_name(std::uint8_t kind) {
  constexpr std::array<std::string_view, 11> names{"copy ",    "copy h2d", "copy d2h", "copy h2d",
                                                   "copy d2h", "copy d2d", "copy d2d", "copy d2d",
                                                   "copy d2d", "copy h2h", "copy peer"};
  return names[kind < names.size() ? kind : 0];
}

std::string_view pause_name(CUpti_ActivityOverheadKind kind) {
  switch (kind) {
    case CUPTI_ACTIVITY_OVERHEAD_DRIVER_COMPILER:
      return "compiling";
    case CUPTI_ACTIVITY_OVERHEAD_RUNTIME_TRIGGERED_MODULE_LOADING:
    case CUPTI_ACTIVITY_OVERHEAD_LAZY_FUNCTION_LOADING:
      return "module loading";
    case CUPTI_ACTIVITY_OVERHEAD_COMMAND_BUFFER_FULL:
      return "command buffer full";
    default:
      return "tracer";
  }
}

/// 0 for a record that is not of device work.
std::uint64_t start_of(const CUpti_Activity* record) {
  switch (record->kind) {
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
      return as<KernelRecord>(*record).start;
    case CUPTI_ACTIVITY_KIND_MEMCPY:
      return as<CopyRecord>(*record).start;
    case CUPTI_ACTIVITY_KIND_MEMCPY2:
      return as<CUpti_ActivityMemcpyPtoP4>(*record).start;
    case CUPTI_ACTIVITY_KIND_MEMSET:
      return as<CUpti_ActivityMemset4>(*record).start;
    default:
      return 0;
  }
}

}  // namespace

// A wait starts where the queue's last work ended, and a graph's records come in any order.
void Records::write(std::vector<const CUpti_Activity*> records) {
  std::stable_sort(records.begin(), records.end(),
                   [](const auto* a, const auto* b) { return start_of(a) < start_of(b); });
  for (const CUpti_Activity* record : records) write_one(*record);
}

void Records::write_one(const CUpti_Activity& record) {
  if (record.kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) {
    const auto& kernel = as<KernelRecord>(record);
    DeviceEvent event{"kernel", demangled(kernel.name)};
    event.blocks = std::uint64_t{1} * kernel.gridX * kernel.gridY * kernel.gridZ;
    event.threads = std::uint64_t{1} * kernel.blockX * kernel.blockY * kernel.blockZ;
    write_work(kernel, event);
  } else if (record.kind == CUPTI_ACTIVITY_KIND_MEMCPY) {
    write_copy(as<CopyRecord>(record), std::nullopt);
  } else if (record.kind == CUPTI_ACTIVITY_KIND_MEMCPY2) {
    const auto& copy = as<CUpti_ActivityMemcpyPtoP4>(record);
    write_copy(copy, copy.srcDeviceId == copy.deviceId
                         ? device_of(copy.dstDeviceId, copy.dstContextId)
                         : device_of(copy.srcDeviceId, copy.srcContextId));
  } else if (record.kind == CUPTI_ACTIVITY_KIND_MEMSET) {
    const auto& memset = as<CUpti_ActivityMemset4>(record);
    write_work(memset, {.category = "memset", .name = "memset", .copy = {memset.bytes}});
  } else if (record.kind == CUPTI_ACTIVITY_KIND_OVERHEAD) {
    const auto& pause = as<CUpti_ActivityOverhead3>(record);
    const auto thread = static_cast<int>(pause.objectId.pt.threadId);
    if (pause.objectKind != CUPTI_ACTIVITY_OBJECT_THREAD) return;
    // Those happen on CUPTI's own thread.
    if (pause.overheadKind == CUPTI_ACTIVITY_OVERHEAD_CUPTI_BUFFER_FLUSH) return;
    tracer_.write(HostEvent{"overhead", pause_name(pause.overheadKind),
                            static_cast<std::int64_t>(pause.start),
                            static_cast<std::int64_t>(pause.end), thread});
  } else if (record.kind == CUPTI_ACTIVITY_KIND_CONTEXT) {
    const auto& context = as<CUpti_ActivityContext3>(record);
    contexts_[context.contextId] = {context.nullStreamId,
                                    context.isGreenContext != 0 ? context.numMultiprocessors : 0,
                                    std::nullopt};
  } else if (record.kind == CUPTI_ACTIVITY_KIND_DEVICE) {
    const auto& gpu = as<CUpti_ActivityDevice5>(record);
    if (gpu.isCudaVisible == 0) return;
    gpus_[gpu.id] = {DeviceKind::gpu, gpu.name != nullptr ? gpu.name : "",
                     format_gpu_uuid(gpu.uuid.bytes), 0, static_cast<int>(gpu.numMultiprocessors)};
  }
}

int Records::device_of(std::uint32_t gpu, std::uint32_t context) {
  Context& known = contexts_[context];
  if (known.device) return *known.device;
  DeviceInfo info = gpus_[gpu];
  const bool is_slice = known.slice_sms > 0;
  info.kind = is_slice ? DeviceKind::slice : DeviceKind::gpu;
  info.gpu = static_cast<int>(gpu);
  if (is_slice) info.sms = known.slice_sms;
  return known.device.emplace(tracer_.number_other_device(info, is_slice ? context : 0));
}

const std::string& Records::demangled(const char* symbol) {
  const std::string_view key = symbol != nullptr ? symbol : "kernel";
  if (const auto found = names_.find(key); found != names_.end()) return found->second;
  // The demangler would take a C function named "f" for the type float.
  char* text =
      key.starts_with("_Z") ? abi::__cxa_demangle(symbol, nullptr, nullptr, nullptr) : nullptr;
  std::string name(text != nullptr ? text : key);
  std::free(text);
  if (name.size() > longest_name) {
    // The hash keeps two long names apart.
    name = name.substr(0, longest_name) + "... #" +
           std::to_string(std::hash<std::string>{}(name) % 1'000'000);
  }
  return names_.emplace(key, std::move(name)).first->second;
}

template <class Record>
void Records::write_copy(const Record& record, std::optional<int> peer) {
  DeviceEvent event{"copy", copy_name(record.copyKind)};
  event.copy = {.bytes = record.bytes,
                .direction = event.name.substr(event.name.find(' ') + 1),
                .from = memory_name(record.srcKind),
                .to = memory_name(record.dstKind),
                .peer = peer};
  write_work(record, event);
}

template <class Record>
void Records::write_work(const Record& record, DeviceEvent event) {
  const Origin origin = origins().find(record.correlationId, record.graphNodeId, record.streamId);
  if (origin.annotation && origin.annotation->purpose == Annotation::Purpose::start) return;
  // It had not finished when the trace ended.
  if (record.start == 0 || record.end < record.start) return tracer_.count_dropped(1);
  event.start = static_cast<std::int64_t>(record.start);
  event.end = static_cast<std::int64_t>(record.end);
  event.correlation = record.correlationId;
  event.is_in_graph = record.graphNodeId != 0;
  event.issued = origin.issued;
  if (event.copy.direction == "h2d") event.copy.host_address = origin.from;
  if (event.copy.direction == "d2h") event.copy.host_address = origin.to;

  std::vector<int> after;
  if (origin.annotation) {
    origin.annotation->apply_to(event);
  } else {
    event.queue = {device_of(record.deviceId, record.contextId), record.streamId};
    event.queue.is_default_stream = contexts_[record.contextId].default_stream == record.streamId;
    stream_devices_[record.streamId] = event.queue.device;
    for (const std::uint32_t stream : origin.awaited_streams) {
      const int* device = stream_devices_.find(stream);
      if (device != nullptr && std::ranges::count(after, *device) == 0) after.push_back(*device);
    }
    event.after = after;
  }
  tracer_.write(event);
}

}  // namespace pk::detail::cupti
