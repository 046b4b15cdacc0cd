#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include <polykos/farm/detail/worker_state.hpp>
#include <polykos/support/error.hpp>
#include <polykos/trace/detail/annotation.hpp>

namespace pk::detail {
namespace {

constexpr Index upload_chunk = Index{1} << 20;

template <class T>
class ScopedValue {
 public:
  ScopedValue(T& variable, T value) : variable_(variable), old_(std::exchange(variable, value)) {}
  ~ScopedValue() { variable_ = old_; }
  ScopedValue(const ScopedValue&) = delete;
  ScopedValue& operator=(const ScopedValue&) = delete;

 private:
  T& variable_;
  T old_;
};

}  // namespace

WorkerState::WorkerState(const Group& parent, DeviceId device)
    : device_(device),
      group_(parent.subgroup({device})),
      memory_(devices(), {}, "a task's memory"),
      outboxes_(outbox_count, Arena(devices(), {{}, true}, "a task's results")),
      staging_({Internals::state(group_), &devices().executor()}) {}

void WorkerState::begin_task(int outbox, const std::atomic<bool>& is_stopping) {
  outbox_ = outbox;
  is_stopping_ = &is_stopping;
  memory_.reset();
  outboxes_[outbox].reset();
}

void* WorkerState::handle(Library library, const Space& space) {
  std::unique_ptr<LibraryHandle>& handle = handles_[static_cast<int>(library)];
  if (!handle) handle = make_library_handle(library, space, group_.info({}).gpu);
  return handle->get();
}

Region WorkerState::free_staging(Index bytes) {
  Region region = staging_.next({}, bytes);
  devices().await(region, Usage::write);
  return region;
}

void WorkerState::upload(std::byte* to, std::span<const std::byte> from) {
  if (from.empty()) return;
  if (pending_.to != nullptr && !memory_.are_adjacent(pending_.to + pending_.bytes, to)) {
    send_pending();
  }
  while (!from.empty()) {
    if (pending_.to != nullptr && to - pending_.to >= pending_.staged.size()) send_pending();
    if (pending_.to == nullptr) {
      const Index room = is_gathering_ ? upload_chunk : std::min(upload_chunk, std::ssize(from));
      pending_ = {free_staging(room), to};
    }
    const Index offset = to - pending_.to;
    const Index bytes = std::min(pending_.staged.size() - offset, std::ssize(from));
    std::memcpy(pending_.staged.data() + offset, from.data(), bytes);
    pending_.bytes = offset + bytes;
    to += bytes;
    from = from.subspan(bytes);
  }
  if (!is_gathering_) send_pending();
}

void WorkerState::send_pending() {
  const auto [staged, to, bytes] = std::exchange(pending_, {});
  if (to == nullptr) return;
  const Copy copy{to, staged.data(), static_cast<std::size_t>(bytes), {}, {{}, true}};
  devices().executor().issue({{}, "polykos task upload", {{staged, Usage::read}}, copy});
}

void WorkerState::gather_uploads(const std::function<void()>& uploads) {
  require_top_level("upload");
  try {
    const ScopedValue gathering(is_gathering_, true);
    uploads();
  } catch (...) {
    send_pending();
    throw;
  }
  send_pending();
}

void WorkerState::dispatch(const std::string& label, const Work& work) {
  if (is_dispatching_ || is_gathering_) require_uploads_sent("launch");
  const ScopedValue dispatching(is_dispatching_, true);
  if (capturing_on_ != nullptr) {
    const ScopedLabel labelled(label);
    return work(*capturing_on_);
  }
  devices().executor().issue({{}, label, {}, work});
  if (group_.is_simulated()) devices().await_all();
}

void WorkerState::run_step(const std::function<void()>& step, const Space* space) {
  const ScopedValue stepping(is_in_step_, true);
  const ScopedValue capturing(capturing_on_, space);
  step();
}

void WorkerState::require_top_level(std::string_view action) const {
  if (!is_dispatching_ && !is_in_step_) return;
  throw UsageError(fmt::format("a worker cannot {} inside {}; do that before or after it", action,
                               is_dispatching_ ? "a launch" : "a repeated step"));
}

void WorkerState::require_uploads_sent(std::string_view action) const {
  require_top_level(action);
  if (!is_gathering_) return;
  throw UsageError(
      fmt::format("a worker cannot {} inside upload_together; do that after it", action));
}

}  // namespace pk::detail
