#include <array>
#include <atomic>
#include <cstdlib>
#include <mutex>
#include <utility>
#include <vector>

#include <polykos/backend/cupti/activity.hpp>
#include <polykos/backend/cupti/check.hpp>
#include <polykos/trace/detail/events.hpp>

namespace pk::detail::cupti {
namespace {

constexpr std::size_t buffer_size = std::size_t{1} << 20;
constexpr int most_buffers = 128;

constexpr std::array descriptions{CUPTI_ACTIVITY_KIND_DEVICE, CUPTI_ACTIVITY_KIND_CONTEXT};
constexpr std::array timings{CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY,
                             CUPTI_ACTIVITY_KIND_MEMCPY2, CUPTI_ACTIVITY_KIND_MEMSET,
                             CUPTI_ACTIVITY_KIND_OVERHEAD};

struct Buffer {
  std::uint8_t* bytes = nullptr;
  std::size_t used = 0;
};

struct Buffers {
  std::atomic<int> count{0};
  std::mutex mutex;
  std::vector<Buffer> filled;
};

Buffers& buffers() {
  static auto* const state = new Buffers;
  return *state;
}

// CUPTI drops and counts the records for which it gets no buffer.
void CUPTIAPI lend_buffer(std::uint8_t** bytes, std::size_t* size, std::size_t* most_records) {
  const bool has_room = buffers().count < most_buffers;
  *bytes = has_room ? static_cast<std::uint8_t*>(std::malloc(buffer_size)) : nullptr;
  *size = *bytes != nullptr ? buffer_size : 0;
  *most_records = 0;
  if (*bytes != nullptr) ++buffers().count;
}

void CUPTIAPI take_buffer(CUcontext /*context*/, std::uint32_t /*stream*/, std::uint8_t* bytes,
                          std::size_t /*size*/, std::size_t used) {
  if (bytes == nullptr) return;
  const std::lock_guard lock(buffers().mutex);
  buffers().filled.push_back({bytes, used});
}

std::uint64_t CUPTIAPI timestamp() { return trace_clock(); }

}  // namespace

Activity::Activity(bool has_started) {
  // With one buffer for all threads, a context's record comes before those of its work.
  std::uint8_t per_thread = 0;
  std::size_t size = sizeof per_thread;
  cuptiActivitySetAttribute(CUPTI_ACTIVITY_ATTR_PER_THREAD_ACTIVITY_BUFFER, &size, &per_thread);
  cuptiSetThreadIdType(CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM);
  check(cuptiActivityRegisterTimestampCallback(timestamp));
  check(cuptiActivityRegisterCallbacks(lend_buffer, take_buffer));
  for (const auto kind : descriptions) {
    check(has_started ? cuptiActivityEnableAndDump(kind) : cuptiActivityEnable(kind));
  }
  for (const auto kind : timings) check(cuptiActivityEnable(kind));
}

Activity::~Activity() {
  for (const auto kind : descriptions) cuptiActivityDisable(kind);
  for (const auto kind : timings) cuptiActivityDisable(kind);
}

std::uint64_t Activity::read(bool is_last,
                             const std::function<void(std::vector<const CUpti_Activity*>)>& take) {
  cuptiActivityFlushAll(is_last ? CUPTI_ACTIVITY_FLAG_FLUSH_FORCED : 0);
  std::vector<Buffer> filled;
  {
    const std::lock_guard lock(buffers().mutex);
    filled.swap(buffers().filled);
  }
  std::vector<const CUpti_Activity*> records;
  for (const Buffer& buffer : filled) {
    CUpti_Activity* record = nullptr;
    while (cuptiActivityGetNextRecord(buffer.bytes, buffer.used, &record) == CUPTI_SUCCESS) {
      records.push_back(record);
    }
  }
  take(std::move(records));
  for (const Buffer& buffer : filled) std::free(buffer.bytes);
  buffers().count -= static_cast<int>(filled.size());
  std::size_t dropped = 0;
  cuptiActivityGetNumDroppedRecords(nullptr, 0, &dropped);
  return dropped;
}

}  // namespace pk::detail::cupti
