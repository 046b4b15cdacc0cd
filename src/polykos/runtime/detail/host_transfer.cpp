#include <algorithm>
#include <condition_variable>
#include <cstring>
#include <deque>
#include <future>
#include <mutex>
#include <thread>
#include <utility>

#include <polykos/backend/host/placement.hpp>
#include <polykos/runtime/detail/host_transfer.hpp>
#include <polykos/support/thread.hpp>

namespace pk::detail {
namespace {

// Takes a chunk from each piece in turn, so that all links are busy at once.
template <class Byte, class Visit>
void for_each_chunk(const GroupState& group, std::span<const HostPiece<Byte>> pieces,
                    const Visit& visit) {
  Index longest = 0;
  for (const auto& piece : pieces) longest = std::max(longest, piece.device.size());
  const Index chunk = Staging::chunk_size(longest);
  for (Index offset = 0; offset < longest; offset += chunk) {
    for (const auto& piece : pieces) {
      const Index size = std::min(chunk, piece.device.size() - offset);
      if (size > 0 && group.is_local(piece.device.device())) {
        visit(piece.host + offset, piece.device.part(offset, size));
      }
    }
  }
}

/// Threads that start tasks in the order given. Destroying them waits for the tasks that have
/// begun.
class Fillers {
 public:
  explicit Fillers(Index count) {
    for (Index i = 0; i < count; ++i) {
      threads_.push_back(
          start_thread("filling an array", [this](const std::stop_token& stop) { work(stop); }));
    }
  }

  std::future<void> start(std::packaged_task<void()> task) {
    std::future<void> done = task.get_future();
    const std::lock_guard lock(mutex_);
    tasks_.push_back(std::move(task));
    has_task_.notify_one();
    return done;
  }

 private:
  void work(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (has_task_.wait(lock, stop, [&] { return !tasks_.empty(); }) && !stop.stop_requested()) {
      std::packaged_task<void()> task = std::move(tasks_.front());
      tasks_.pop_front();
      lock.unlock();
      task();
      lock.lock();
    }
  }

  std::mutex mutex_;
  std::condition_variable_any has_task_;
  std::deque<std::packaged_task<void()>> tasks_;
  std::vector<std::jthread> threads_;
};

}  // namespace

void upload(GroupState& group, const std::string& name,
            std::span<const HostPiece<const std::byte>> pieces) {
  group.require_outside_step("copies host values into", name);
  const std::byte* staged_from = nullptr;
  Region staged;
  for_each_chunk(group, pieces, [&](const std::byte* host, const Region& to) {
    const DeviceId device = to.device();
    // The copies of a table all read one chunk.
    if (std::exchange(staged_from, host) != host || staged.size() != to.size()) {
      staged = group.router().staging().next(device, to.size());
      group.await(staged, Usage::write);
      std::memcpy(staged.data(), host, to.size());
    }
    group.emit(copy_operation({device, Lane::upload}, "upload " + name, to, staged));
  });
}

void upload_in_place(GroupState& group, const std::string& name, std::span<const Region> regions,
                     bool in_parallel, const Fill& fill) {
  group.require_outside_step("copies host values into", name);
  struct Chunk {
    Region to;
    Region staged;
    std::future<void> filled;
  };
  // Outlives the threads, which write to the memory that it holds.
  std::deque<Chunk> in_flight;
  const auto send_oldest = [&] {
    auto& [to, staged, filled] = in_flight.front();
    filled.get();
    const DeviceId device = to.device();
    group.emit(copy_operation({device, Lane::upload}, "upload " + name, to, staged));
    in_flight.pop_front();
  };
  Fillers fillers(in_parallel
                      ? std::clamp<Index>(std::ssize(allowed_cpus()), 1, Staging::chunks_in_flight)
                      : 1);
  Index first = 0;
  for (const Region& region : regions) {
    const Index chunk = Staging::chunk_size(region.size());
    const bool is_local = group.is_local(region.device());
    for (Index offset = 0; is_local && offset < region.size(); offset += chunk) {
      if (in_flight.size() == Staging::chunks_in_flight) send_oldest();
      const Region to = region.part(offset, std::min(chunk, region.size() - offset));
      const Region staged = group.router().staging().next(to.device(), to.size());
      group.await(staged, Usage::write);
      const Interval bytes{first + offset, first + offset + to.size()};
      in_flight.push_back({to, staged, {}});
      in_flight.back().filled = fillers.start(std::packaged_task<void()>(
          [&fill, bytes, pinned = staged.data()] { fill(bytes, pinned); }));
    }
    first += region.size();
  }
  while (!in_flight.empty()) send_oldest();
}

void download(GroupState& group, const std::string& name,
              std::span<const HostPiece<std::byte>> pieces) {
  group.require_outside_step("makes the host wait for", name);
  std::deque<std::pair<std::byte*, Region>> in_flight;
  const auto finish_oldest = [&] {
    const auto& [host, staged] = in_flight.front();
    group.await(staged, Usage::read);
    std::memcpy(host, staged.data(), staged.size());
    in_flight.pop_front();
  };
  for_each_chunk(group, pieces, [&](std::byte* host, const Region& from) {
    if (in_flight.size() == Staging::chunks_in_flight) finish_oldest();
    const DeviceId device = from.device();
    const Region staged = group.router().staging().next(device, from.size());
    group.emit(copy_operation({device, Lane::download}, "download " + name, staged, from));
    in_flight.emplace_back(host, staged);
  });
  while (!in_flight.empty()) finish_oldest();
}

}  // namespace pk::detail
