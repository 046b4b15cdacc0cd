#include <algorithm>
#include <future>
#include <limits>
#include <utility>

#include <polykos/backend/host/placement.hpp>
#include <polykos/diagnose/detail/probe.hpp>
#include <polykos/support/thread.hpp>

namespace pk::diagnose::detail {
namespace {

using namespace pk::detail;
using Clock = std::chrono::steady_clock;

constexpr const char* label = "polykos doctor";
constexpr Index tiny = 16;
constexpr int bandwidth_tries = 4;
constexpr int latency_tries = 20;

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

double gb_per_s(Index bytes, double seconds) { return static_cast<double>(bytes) / seconds * 1e-9; }

// The kernels bypass the executor, so that the rate is the machine's and not the library's.
Index launch_until(Executor& executor, const Region& word, Clock::time_point end) {
  constexpr int burst = 64;
  const Work kernel = [&](const Space& space) { space.zero(label, word.data(), tiny); };
  Index count = 0;
  do {
    for (int launch = 0; launch < burst; ++launch) executor.backend().launch({}, label, kernel);
    count += burst;
  } while (Clock::now() < end);
  executor.await(executor.issue(zero_operation({}, word)));
  return count + 1;
}

}  // namespace

Probe::Probe(std::shared_ptr<Session> session, std::unique_ptr<Backend> backend, Index bytes)
    : executor_(std::make_shared<Executor>(std::move(session), std::move(backend))),
      bytes_(bytes),
      samples_(executor_->backend().devices().size()) {
  for (const Route route : {Route::automatic, Route::peer, Route::staged, Route::zero_copy}) {
    routers_.emplace_back(executor_, route, [](const std::string& /*said by the checks*/) {});
  }
}

Region Probe::sample_on(DeviceId device) {
  BufferPtr& sample = samples_[device.index];
  if (!sample) {
    sample = std::make_shared<Buffer>(executor_, Place{device}, bytes_, label);
    executor_->issue(zero_operation({device}, whole(sample)));
  }
  return whole(sample);
}

// The fastest try: the first is cold, and any may be disturbed.
double Probe::seconds_for(const std::vector<Operation>& operations, int tries) {
  double best = std::numeric_limits<double>::infinity();
  for (int attempt = 0; attempt < tries; ++attempt) {
    executor_->await_all();
    const auto start = Clock::now();
    for (const Operation& operation : operations) executor_->issue(operation);
    executor_->await_all();
    best = std::min(best, seconds_since(start));
  }
  return best;
}

HostBandwidth Probe::host_bandwidth(DeviceId device) {
  const ScopedPlacement near(cpus_near(executor_->backend().devices()[device.index].pci_address));
  const Region sample = sample_on(device);
  const Place host{device, true};
  const Buffer pinned(executor_, host, bytes_, label);
  std::vector<std::byte> pageable(bytes_);
  const auto size = static_cast<std::size_t>(bytes_);
  const auto speed = [&](Lane lane, Usage usage, const Copy& copy) {
    const Operation operation{{device, lane}, label, {{sample, usage}}, copy};
    return gb_per_s(bytes_, seconds_for({operation}, bandwidth_tries));
  };
  const auto upload = [&](const std::byte* from) {
    return speed(Lane::upload, Usage::write, {sample.data(), from, size, {device}, host});
  };
  const auto download = [&](std::byte* to) {
    return speed(Lane::download, Usage::read, {to, sample.data(), size, host, {device}});
  };
  return {upload(pinned.data()), download(pinned.data()), upload(pageable.data()),
          download(pageable.data())};
}

RouteSpeed Probe::speed_of(Route route, DeviceId first, DeviceId second) {
  const auto slower_way = [&](Index bytes, int tries) {
    const auto seconds = [&](DeviceId from, DeviceId to) {
      const Transfer transfer{sample_on(from).part(0, bytes), {sample_on(to).part(0, bytes)}};
      return seconds_for(router_for(route).plan(label, {&transfer, 1}), tries);
    };
    return std::max(seconds(first, second), seconds(second, first));
  };
  return {route, gb_per_s(bytes_, slower_way(bytes_, bandwidth_tries)),
          slower_way(tiny, latency_tries)};
}

Link Probe::link(DeviceId first, DeviceId second) {
  Backend& backend = executor_->backend();
  Link link{first.index, second.index};
  link.is_peer_offered =
      backend.enable_peer_access(first, second) && backend.enable_peer_access(second, first);
  link.does_peer_deliver = router_for(Route::peer).route(first, second) == Route::peer;
  link.chosen = router_for(Route::automatic).route(first, second);
  for (const Route route : {Route::peer, Route::staged, Route::zero_copy}) {
    if (route == Route::peer && !link.does_peer_deliver) continue;
    link.speeds.push_back(speed_of(route, first, second));
  }
  return link;
}

double Probe::launch_rate(int threads, std::chrono::duration<double> period) {
  std::vector<Region> words;
  for (int thread = 0; thread < threads; ++thread) {
    if (thread == std::ssize(launchers_)) {
      const DeviceId device{thread % static_cast<int>(samples_.size())};
      launchers_.push_back(
          std::make_shared<Executor>(executor_->session(), executor_->backend().share({device})));
    }
    words.push_back(whole(std::make_shared<Buffer>(launchers_[thread], Place{}, tiny, label)));
    // Threads race on a kernel's first launch.
    launch_until(*launchers_[thread], words.back(), {});
  }
  const auto start = Clock::now();
  const auto end = start + std::chrono::duration_cast<Clock::duration>(period);
  std::vector<std::future<Index>> counts(threads);
  for (int thread = 0; thread < threads; ++thread) {
    counts[thread] = start_async("timing launches", [&, thread] {
      Executor& launcher = *launchers_[thread];
      bind_this_thread(cpus_near(launcher.backend().devices().front().pci_address));
      return launch_until(launcher, words[thread], end);
    });
  }
  Index total = 0;
  for (std::future<Index>& count : counts) total += count.get();
  return static_cast<double>(total) / seconds_since(start);
}

}  // namespace pk::diagnose::detail
