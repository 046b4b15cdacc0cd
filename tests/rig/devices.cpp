// Which GPUs there are, which is current, which have a context, and which can address each other.

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <string_view>

#include <polykos/backend/detail/gpu_uuid.hpp>

#include "rig.hpp"

namespace pk::rig {
namespace {

std::atomic<bool> contexts[gpu_count];
std::atomic<bool> enabled_peers[gpu_count][gpu_count];

std::string setting(const char* name) {
  const char* text = std::getenv(name);
  return text != nullptr ? text : "";
}

std::optional<int> place_named(const std::string& name) {
  for (int place = 0; place < gpu_count; ++place) {
    const bool has_uuid = name.starts_with("GPU-") && name.size() > 4 &&
                          detail::format_gpu_uuid(uuid_of(place).bytes).starts_with(name);
    if (has_uuid || name == std::to_string(place)) return place;
  }
  return std::nullopt;
}

// The driver reads the variable once, as it starts. Child processes need the caller's value.
std::vector<int> start_driver() {
  constexpr const char* variable = "CUDA_VISIBLE_DEVICES";
  const bool is_set = std::getenv(variable) != nullptr;
  const std::string names = is_set ? setting(variable) : "0,1,2,3";
  const std::string real = setting("POLYKOS_RIG_GPU");
  setenv(variable, real.empty() ? "0" : real.c_str(), 1);
  const bool has_gpu = cuInit(0) == CUDA_SUCCESS;
  is_set ? setenv(variable, names.c_str(), 1) : unsetenv(variable);

  std::vector<int> places;
  std::istringstream list(names);
  for (std::string name; has_gpu && std::getline(list, name, ',');) {
    const std::optional<int> place = place_named(name);
    if (!place) break;  // As CUDA does.
    places.push_back(*place);
  }
  return places;
}

bool has_links() { return setting("POLYKOS_RIG_PEERS") != "0"; }

}  // namespace

void refuse(const std::string& mistake) {
  std::fprintf(stderr, "rig: %s\n", mistake.c_str());
  std::ofstream(setting("POLYKOS_RIG_LOG"), std::ios::app) << mistake << '\n';
  std::_Exit(70);
}

std::string name_of(int gpu) { return "GPU " + std::to_string(gpu); }

const std::vector<int>& visible_gpus() {
  static const auto& places = *new std::vector<int>(start_driver());
  return places;
}

bool is_visible(int gpu) { return gpu >= 0 && gpu < std::ssize(visible_gpus()); }

cudaUUID_t uuid_of(int place) {
  cudaUUID_t uuid{};
  std::ranges::fill(uuid.bytes, static_cast<char>(0xa0 + place));
  return uuid;
}

int& current_gpu() {
  thread_local int gpu = 0;
  return gpu;
}

int open_current_gpu() {
  const int gpu = current_gpu();
  if (!is_visible(gpu) || contexts[gpu].exchange(true)) return gpu;
  if (setting("POLYKOS_RIG_TAKEN") == std::to_string(visible_gpus()[gpu])) {
    refuse("a context is opened on " + name_of(gpu) + ", which is someone else's");
  }
  return gpu;
}

bool is_open(int gpu) { return contexts[gpu]; }
bool can_address(int gpu, int owner) { return gpu == owner || enabled_peers[gpu][owner]; }

}  // namespace pk::rig

using namespace pk::rig;

cudaError_t cudaGetDeviceCount(int* count) {
  *count = static_cast<int>(visible_gpus().size());
  return *count > 0 ? cudaSuccess : cudaErrorNoDevice;
}

cudaError_t cudaGetDevice(int* gpu) {
  *gpu = current_gpu();
  return visible_gpus().empty() ? cudaErrorNoDevice : cudaSuccess;
}

cudaError_t cudaSetDevice(int gpu) {
  if (!is_visible(gpu)) return cudaErrorInvalidDevice;
  current_gpu() = gpu;
  open_current_gpu();
  return POLYKOS_REAL(cudaSetDevice)(0);
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int gpu) {
  if (!is_visible(gpu)) return cudaErrorInvalidDevice;
  const cudaError_t status = POLYKOS_REAL(cudaGetDeviceProperties)(properties, 0);
  properties->uuid = uuid_of(visible_gpus()[gpu]);
  return status;
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int gpu) {
  if (!is_visible(gpu)) return cudaErrorInvalidDevice;
  return POLYKOS_REAL(cudaDeviceGetAttribute)(value, attribute, 0);
}

cudaError_t cudaDeviceCanAccessPeer(int* offered, int gpu, int peer) {
  if (!is_visible(gpu) || !is_visible(peer)) return cudaErrorInvalidDevice;
  *offered = gpu != peer && has_links() ? 1 : 0;
  return cudaSuccess;
}

cudaError_t cudaDeviceEnablePeerAccess(int peer, unsigned /*flags*/) {
  const int gpu = open_current_gpu();
  if (!is_visible(peer) || gpu == peer || !has_links()) {
    refuse(name_of(gpu) + " enables peer access to " + name_of(peer) + ", which is not offered");
  }
  return enabled_peers[gpu][peer].exchange(true) ? cudaErrorPeerAccessAlreadyEnabled : cudaSuccess;
}
