#include <fmt/format.h>

#include <mutex>

#include <polykos/backend/detail/launch_turn.hpp>
#include <polykos/farm/detail/worker_state.hpp>
#include <polykos/farm/worker.hpp>
#include <polykos/support/error.hpp>

namespace pk {
namespace {

using namespace detail;

constexpr Place on_device{};
constexpr Place pinned{{}, true};

Index bytes_of(Index count, Index size) {
  if (count < 0 || count > (Index{1} << 62) / size) {
    throw UsageError(fmt::format("a worker cannot hold {} values of {} bytes", count, size));
  }
  return count * size;
}

// All of a worker's work is on one queue, so only the host's uses of staging need tracking.
void queue_download(WorkerState& state, void* to, const void* from, Index bytes) {
  if (bytes == 0) return;
  const Copy copy{to, from, static_cast<std::size_t>(bytes), pinned, on_device};
  state.devices().executor().issue({{}, "polykos task download", {}, copy});
}

}  // namespace

DeviceId Worker::device() const { return state_.device(); }
const Group& Worker::group() const { return state_.group(); }

void* Worker::allocate_bytes(Index count, Index size) {
  state_.require_top_level("allocate");
  return state_.memory().take(bytes_of(count, size));
}

void Worker::upload_bytes(void* to, std::span<const std::byte> from) {
  state_.upload(static_cast<std::byte*>(to), from);
}

void Worker::upload_together(const std::function<void()>& uploads) {
  state_.gather_uploads(uploads);
}

const void* Worker::download_bytes(const void* from, Index count, Index size) {
  state_.require_uploads_sent("download");
  const Index bytes = bytes_of(count, size);
  void* to = state_.outbox().take(bytes);
  queue_download(state_, to, from, bytes);
  return to;
}

const void* Worker::read_bytes(const void* from, Index size) {
  state_.require_uploads_sent("read");
  const Region region = state_.free_staging(size);
  queue_download(state_, region.data(), from, size);
  fence();
  return region.data();
}

void Worker::launch_in_turn(const std::string& label, const Work& work) {
  state_.dispatch(label, [&](const Space& space) {
    const std::lock_guard turn(launch_turn);
    work(space);
  });
}

void Worker::cublas(const std::string& label, const std::function<void(cublasContext*)>& function) {
  state_.dispatch(label, [&](const Space& space) {
    function(static_cast<cublasContext*>(state_.handle(Library::cublas, space)));
  });
}

void Worker::cusparse(const std::string& label,
                      const std::function<void(cusparseContext*)>& function) {
  state_.dispatch(label, [&](const Space& space) {
    function(static_cast<cusparseContext*>(state_.handle(Library::cusparse, space)));
  });
}

void Worker::repeat_until(const std::function<void()>& step, const std::function<bool()>& is_done) {
  state_.require_uploads_sent("repeat");
  // The first step loads kernels and makes handles, which a graph cannot hold.
  state_.run_step(step);
  if (is_done()) return;
  const Operation whole_step{
      {}, "polykos task step", {}, [&](const Space& space) { state_.run_step(step, &space); }};
  const std::unique_ptr<Graph> graph = state_.devices().try_capture({&whole_step, 1});
  do {
    throw_if_stopping();
    if (graph) {
      state_.devices().executor().replay(*graph, {&whole_step, 1});
    } else {
      state_.run_step(step);
    }
  } while (!is_done());
}

void Worker::fence() {
  state_.require_uploads_sent("wait");
  state_.group().fence();
}

void Worker::throw_if_stopping() const {
  if (state_.is_stopping()) throw Abandoned{};
}

}  // namespace pk
