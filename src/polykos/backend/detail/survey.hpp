#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include <polykos/backend/host/placement.hpp>

// What can be learnt about the machine without starting Kokkos. All of it only reads.
namespace pk::detail {

/// The compute capability that Kokkos was built for, such as 90; 0 in a host build.
int built_architecture();
/// That of the GPU with this CUDA ordinal; 0 if it is not known.
int architecture_of(int gpu);

/// A GPU as the driver's management library sees it, whatever CUDA_VISIBLE_DEVICES hides.
struct GpuLoad {
  std::string uuid;
  std::optional<int> busy_percent{};
  std::optional<int> processes{};
};

/// Empty without a driver. Ask before this process opens a GPU, or it counts too.
std::vector<GpuLoad> gpu_loads(const std::string& library = "libnvidia-ml.so.1");

/// Where a PCI device hangs.
struct PciPlace {
  std::optional<int> numa_node{};
  Cpus cpus{};             ///< Those that the library would put its threads on.
  bool is_far = false;     ///< None of them is on its NUMA node.
  bool has_iommu = false;  ///< One that translates addresses; pass-through does not count.
};

PciPlace pci_place(const std::string& pci_address, const std::filesystem::path& sys = "/sys");

/// How many CPUs' worth of time the container may use, if it is limited.
std::optional<double> cpu_quota(const std::filesystem::path& sys = "/sys");

}  // namespace pk::detail
