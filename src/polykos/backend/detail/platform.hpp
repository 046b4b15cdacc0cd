#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include <polykos/backend/detail/backend.hpp>

// What depends on the Kokkos that the library was built with.
namespace pk::detail {

bool has_cuda();
std::string platform_versions();

/// Empty in a host build. A CUDA build throws DeviceError if there is none.
std::vector<DeviceInfo> find_gpus();
std::unique_ptr<Backend> make_gpu_backend(const std::shared_ptr<Session>& session,
                                          const std::vector<DeviceInfo>& devices, Wait wait);

bool is_kokkos_running();
/// Kokkos::finalize calls it first.
void before_kokkos_ends(std::function<void()> hook);

/// Joins the running Kokkos, or starts it, on `gpu` unless that is negative.
std::shared_ptr<Session> start_kokkos(int& argc, char** argv, int gpu);

}  // namespace pk::detail
