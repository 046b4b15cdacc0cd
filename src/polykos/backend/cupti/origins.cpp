#include <utility>

#include <polykos/backend/cupti/origins.hpp>

namespace pk::detail::cupti {

void Origins::note_call(std::uint32_t correlation, Origin origin) {
  const std::lock_guard lock(mutex_);
  calls_[correlation] = std::move(origin);
}

void Origins::note_node(std::uint64_t node, AnnotationPtr annotation) {
  const std::lock_guard lock(mutex_);
  nodes_[node] = std::move(annotation);
}

void Origins::note_clone(std::uint64_t node, std::uint64_t original) {
  const std::lock_guard lock(mutex_);
  if (const AnnotationPtr* found = nodes_.find(original)) nodes_[node] = AnnotationPtr(*found);
}

void Origins::note_record(const void* event, std::uint32_t stream) {
  const std::lock_guard lock(mutex_);
  event_streams_[event] = stream;
}

void Origins::note_wait(const void* event, std::uint32_t stream, std::uint32_t correlation) {
  constexpr std::size_t most_waits = std::size_t{1} << 14;
  const std::lock_guard lock(mutex_);
  const std::uint32_t* awaited = event_streams_.find(event);
  if (awaited == nullptr || *awaited == stream) return;
  std::deque<StreamWait>& waits = waits_[stream];
  if (waits.size() == most_waits) waits.pop_front();
  waits.push_back({correlation, *awaited});
}

Origin Origins::find(std::uint32_t correlation, std::uint64_t node, std::uint32_t stream) {
  const std::lock_guard lock(mutex_);
  Origin origin;
  if (const Origin* call = calls_.find(correlation)) origin = *call;
  if (const AnnotationPtr* own = node != 0 ? nodes_.find(node) : nullptr) origin.annotation = *own;
  std::deque<StreamWait>* waits = waits_.find(stream);
  while (waits != nullptr && !waits->empty() && waits->front().correlation < correlation) {
    origin.awaited_streams.push_back(waits->front().awaited_stream);
    waits->pop_front();
  }
  return origin;
}

Origins& origins() {
  static auto* const state = new Origins;
  return *state;
}

}  // namespace pk::detail::cupti
