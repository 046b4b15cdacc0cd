#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <polykos/runtime/detail/network.hpp>
#include <polykos/runtime/detail/pattern.hpp>
#include <polykos/runtime/detail/per_device.hpp>
#include <polykos/runtime/detail/staging.hpp>
#include <polykos/runtime/group_options.hpp>

namespace pk::detail {

/// Chooses how bytes cross each pair of devices, and turns transfers into copies. A pair is proven
/// at its first use, which blocks the host.
class Router {
 public:
  using Warn = std::function<void(const std::string&)>;
  /// One process needs no `rank_devices`.
  Router(std::shared_ptr<Executor> executor, Route requested, Warn warn,
         std::shared_ptr<const RankDevices> rank_devices = nullptr);

  /// Never `automatic`, and the same in both directions.
  Route route(DeviceId first, DeviceId second);
  /// Chooses the routes between near devices now, since that takes memory.
  void prove_near_routes();
  /// See GroupState::near.
  Interval near(DeviceId device) const {
    return local_.size() <= max_near_devices ? local_ : Interval{device.index, device.index + 1};
  }
  /// Whether the kernels of all devices near this one may address its memory.
  bool is_reachable_from_near(DeviceId device);
  /// The same for all the group's devices.
  bool is_reachable_by_all(DeviceId device);

  std::vector<Operation> plan(const std::string& label, std::span<const Transfer> transfers);
  Network& network() { return network_; }
  Staging& staging() { return staging_; }

 private:
  using RouteOf = std::function<Route(DeviceId, DeviceId)>;

  Route choose(DeviceId first, DeviceId second);
  bool peer_copies_work(DeviceId first, DeviceId second);
  bool peer_copy_delivers(DeviceId from, DeviceId to, DeviceId driver);
  Route fastest(DeviceId first, DeviceId second, std::span<const Route> candidates);
  std::vector<Operation> plan(const std::string& label, std::span<const Transfer> transfers,
                              const RouteOf& route_of);
  void warn_once(const std::string& message);

  std::shared_ptr<Executor> executor_;
  Route requested_;
  Warn warn_;
  bool has_warned_ = false;
  bool knows_near_routes_ = false;
  Interval local_;
  /// To the devices after each one, as far as they have been asked for.
  PerDevice<std::vector<Route>> routes_;
  Staging staging_;
  Network network_;
  std::optional<Pattern> pattern_;
  PerDevice<BufferPtr> pattern_stops_;
};

}  // namespace pk::detail
