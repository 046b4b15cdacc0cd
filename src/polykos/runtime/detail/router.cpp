#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <utility>

#include <polykos/runtime/detail/executor.hpp>
#include <polykos/runtime/detail/router.hpp>

namespace pk::detail {

Router::Router(std::shared_ptr<Executor> executor, Route requested, Warn warn,
               std::shared_ptr<const RankDevices> rank_devices)
    : executor_(std::move(executor)),
      requested_(requested),
      warn_(std::move(warn)),
      local_(executor_->backend().local_devices()),
      routes_(local_),
      staging_(executor_),
      network_(executor_, std::move(rank_devices)),
      pattern_stops_(local_) {}

Route Router::route(DeviceId first, DeviceId second) {
  if (first == second) return Route::peer;
  if (!executor_->is_local(first) || !executor_->is_local(second)) return Route::mpi;
  if (second.index < first.index) std::swap(first, second);
  std::vector<Route>& onwards = routes_[first];
  const int distance = second.index - first.index;
  if (std::ssize(onwards) < distance) onwards.resize(distance, Route::automatic);
  Route& known = onwards[distance - 1];
  if (known == Route::automatic) known = choose(first, second);
  return known;
}

void Router::prove_near_routes() {
  if (knows_near_routes_) return;
  for (auto one = static_cast<int>(local_.begin); one < local_.end; ++one) {
    for (int other = one + 1; other < near({one}).end; ++other) route({one}, {other});
  }
  knows_near_routes_ = true;
}

bool Router::is_reachable_from_near(DeviceId device) {
  const Interval others = near(device);
  for (auto other = static_cast<int>(others.begin); other < others.end; ++other) {
    if (route(device, DeviceId{other}) != Route::peer) return false;
  }
  return true;
}

bool Router::is_reachable_by_all(DeviceId device) {
  return !executor_->backend().is_spread() && near(device) == local_ &&
         is_reachable_from_near(device);
}

Route Router::choose(DeviceId first, DeviceId second) {
  if (requested_ == Route::staged || requested_ == Route::zero_copy) return requested_;
  std::vector<Route> candidates{Route::staged, Route::zero_copy};
  if (peer_copies_work(first, second)) candidates.insert(candidates.begin(), Route::peer);

  const DeviceInfo& one = executor_->backend().devices()[first.index - local_.begin];
  const DeviceInfo& other = executor_->backend().devices()[second.index - local_.begin];
  const bool has_link_to_time = one.kind != DeviceKind::simulated && one.gpu != other.gpu;
  if (requested_ == Route::peer || !has_link_to_time) return candidates.front();
  return fastest(first, second, candidates);
}

bool Router::peer_copies_work(DeviceId first, DeviceId second) {
  Backend& backend = executor_->backend();
  if (!backend.enable_peer_access(first, second) || !backend.enable_peer_access(second, first)) {
    warn_once(
        fmt::format("devices {} and {} have no peer access, so bytes go through pinned host "
                    "memory; --route staged silences this",
                    first.index, second.index));
    return false;
  }
  for (const DeviceId driver : {first, second}) {
    if (!peer_copy_delivers(first, second, driver) || !peer_copy_delivers(second, first, driver)) {
      warn_once(
          fmt::format("peer copies between devices {} and {} deliver wrong bytes, so bytes "
                      "go through pinned host memory; an IOMMU is the usual cause",
                      first.index, second.index));
      return false;
    }
  }
  return true;
}

bool Router::peer_copy_delivers(DeviceId from, DeviceId to, DeviceId driver) {
  const std::string label = "polykos proof";
  if (!pattern_) pattern_.emplace(executor_);
  pattern_->renew();
  const auto stop_on = [&](DeviceId device) {
    BufferPtr& stop = pattern_stops_[device];
    if (!stop) stop = pattern_->make_stop_on(device);
    return whole(stop);
  };
  executor_->issue(copy_operation({from, Lane::upload}, label, stop_on(from), pattern_->sent()));
  for (const Operation& copy :
       copies_of_both_kinds({driver, Lane::upload}, stop_on(to), stop_on(from))) {
    executor_->issue(copy);
  }
  executor_->issue(copy_operation({to, Lane::download}, label, pattern_->received(), stop_on(to)));
  return pattern_->arrived();
}

Route Router::fastest(DeviceId first, DeviceId second, std::span<const Route> candidates) {
  constexpr Index sample_bytes = Index{4} << 20;
  const std::string label = "polykos route timing";
  const auto sample_on = [&](DeviceId device) {
    return whole(std::make_shared<Buffer>(executor_, Place{device}, sample_bytes, label));
  };
  const Transfer sample{sample_on(first), {sample_on(second)}};
  executor_->issue(zero_operation({first}, sample.from));
  const auto seconds_by = [&](Route candidate) {
    const auto copies = plan(label, {&sample, 1}, [=](DeviceId, DeviceId) { return candidate; });
    executor_->await_all();
    const auto start = std::chrono::steady_clock::now();
    for (const Operation& copy : copies) executor_->issue(copy);
    executor_->await_all();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  };

  // The earlier candidates use fewer resources, so a later one has to win clearly.
  constexpr double margin = 0.75;
  std::optional<std::pair<double, Route>> best;
  for (const Route candidate : candidates) {
    const double seconds =
        std::min({seconds_by(candidate), seconds_by(candidate), seconds_by(candidate)});
    if (!best || seconds < margin * best->first) best = {seconds, candidate};
  }
  return best ? best->second : Route::staged;
}

std::vector<Operation> Router::plan(const std::string& label, std::span<const Transfer> transfers) {
  const RouteOf route_of = [this](DeviceId from, DeviceId to) { return route(from, to); };
  if (!executor_->backend().is_spread()) return plan(label, transfers, route_of);
  std::vector<Transfer> local;
  for (const Transfer& transfer : transfers) {
    if (!executor_->is_local(transfer.from.device())) continue;
    std::erase_if(local.emplace_back(transfer).to,
                  [&](const Region& to) { return !executor_->is_local(to.device()); });
  }
  std::vector<Operation> operations = plan(label, local, route_of);
  std::ranges::move(network_.plan(label, transfers), std::back_inserter(operations));
  return operations;
}

// Takes one chunk from each transfer in turn, so that no queue waits behind one long transfer.
std::vector<Operation> Router::plan(const std::string& label, std::span<const Transfer> transfers,
                                    const RouteOf& route_of) {
  std::vector<Operation> copies;
  const auto plan_chunk = [&](const Transfer& transfer, Index offset, Index size) {
    const Region from = transfer.from.part(offset, size);
    const DeviceId source = from.device();
    std::optional<Region> staged;
    for (const Region& destination : transfer.to) {
      const Region to = destination.part(offset, size);
      const QueueId upload{to.device(), Lane::upload};
      const Route route = route_of(source, upload.device);
      const bool by_kernel =
          route == Route::zero_copy || (route == Route::peer && transfer.prefers_kernel);
      const auto add = [&](QueueId queue, const Region& target, const Region& origin) {
        copies.push_back(copy_operation(queue, label, target, origin, by_kernel));
        if (source != upload.device) std::get<Copy>(copies.back().action).route = name_of(route);
      };
      if (route != Route::peer && !staged) {
        staged = staging_.next(source, size);
        add({source, Lane::download}, *staged, from);
      }
      add(upload, to, route == Route::peer ? from : *staged);
    }
  };
  const auto chunk_of = [&](const Transfer& transfer) {
    const bool is_direct = std::ranges::all_of(transfer.to, [&](const Region& to) {
      return route_of(transfer.from.device(), to.device()) == Route::peer;
    });
    // A direct copy is cut only so that it can start while its source is still being written.
    constexpr Index smallest_direct_chunk = Index{8} << 20;
    return is_direct
               ? std::max(smallest_direct_chunk, divide_up(transfer.from.size(), 8 * 256) * 256)
               : Staging::chunk_size(transfer.from.size());
  };

  bool any_left = true;
  for (Index turn = 0; std::exchange(any_left, false); ++turn) {
    for (const Transfer& transfer : transfers) {
      const Index chunk = chunk_of(transfer);
      const Index left = transfer.from.size() - turn * chunk;
      if (left > 0) plan_chunk(transfer, turn * chunk, std::min(chunk, left));
      any_left |= left > chunk;
    }
  }
  return copies;
}

void Router::warn_once(const std::string& message) {
  if (!std::exchange(has_warned_, true)) warn_(message);
}

}  // namespace pk::detail
