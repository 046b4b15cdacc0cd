#pragma once

#include <chrono>
#include <memory>
#include <vector>

#include <polykos/diagnose/machine.hpp>
#include <polykos/runtime/detail/executor.hpp>
#include <polykos/runtime/detail/router.hpp>

namespace pk::diagnose::detail {

/// Times copies and launches on the devices of a back end, by the library's own routes.
class Probe {
 public:
  /// Bandwidth is that of copies of `bytes`.
  Probe(std::shared_ptr<pk::detail::Session> session, std::unique_ptr<pk::detail::Backend> backend,
        Index bytes);

  HostBandwidth host_bandwidth(DeviceId device);
  /// Proves the pair, then times each route that works.
  Link link(DeviceId first, DeviceId second);
  /// Tiny kernels a second, from threads that each have a queue, dealt round the devices.
  double launch_rate(int threads, std::chrono::duration<double> period);

 private:
  double seconds_for(const std::vector<pk::detail::Operation>& operations, int tries);
  RouteSpeed speed_of(Route route, DeviceId first, DeviceId second);
  pk::detail::Region sample_on(DeviceId device);
  pk::detail::Router& router_for(Route route) { return routers_[static_cast<std::size_t>(route)]; }

  std::shared_ptr<pk::detail::Executor> executor_;
  Index bytes_;
  std::vector<pk::detail::Router> routers_;
  std::vector<pk::detail::BufferPtr> samples_;
  std::vector<std::shared_ptr<pk::detail::Executor>> launchers_;
};

}  // namespace pk::diagnose::detail
