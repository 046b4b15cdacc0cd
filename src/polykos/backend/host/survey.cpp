#include <algorithm>
#include <array>
#include <fstream>

#include <polykos/backend/detail/survey.hpp>
#include <polykos/support/shared_library.hpp>

namespace pk::detail {
namespace {

namespace fs = std::filesystem;

template <class T>
std::optional<T> first_word_of(const fs::path& path) {
  T value{};
  return std::ifstream(path) >> value ? std::optional(value) : std::nullopt;
}

// NVML comes with the driver, and a host build has no header for it, so it is opened by name.
class Nvml {
 public:
  static constexpr int success = 0;
  static constexpr int insufficient_size = 7;

  explicit Nvml(const std::string& library) : library_(library) {}

  template <class... Parameters>
  int call(const char* name, Parameters... parameters) const {
    const auto function = library_.find<int(Parameters...)>(name);
    return function != nullptr ? function(parameters...) : -1;
  }

 private:
  SharedLibrary library_;
};

GpuLoad load_of(const Nvml& nvml, void* gpu) {
  std::array<char, 96> uuid{};
  nvml.call("nvmlDeviceGetUUID", gpu, uuid.data(), unsigned{uuid.size() - 1});
  GpuLoad load{uuid.data()};
  std::array<unsigned, 2> cores_and_memory{};
  if (nvml.call("nvmlDeviceGetUtilizationRates", gpu, cores_and_memory.data()) == Nvml::success) {
    load.busy_percent = static_cast<int>(cores_and_memory[0]);
  }
  // Given no room for the list, it tells how long the list is.
  unsigned count = 0;
  const int status = nvml.call("nvmlDeviceGetComputeRunningProcesses_v3", gpu, &count,
                               static_cast<void*>(nullptr));
  if (status == Nvml::success || status == Nvml::insufficient_size) {
    load.processes = static_cast<int>(count);
  }
  return load;
}

}  // namespace

std::vector<GpuLoad> gpu_loads(const std::string& library) {
  const Nvml nvml(library);
  if (nvml.call("nvmlInit_v2") != Nvml::success) return {};
  unsigned count = 0;
  nvml.call("nvmlDeviceGetCount_v2", &count);
  std::vector<GpuLoad> loads;
  for (unsigned index = 0; index < count; ++index) {
    void* gpu = nullptr;
    if (nvml.call("nvmlDeviceGetHandleByIndex_v2", index, &gpu) == Nvml::success) {
      loads.push_back(load_of(nvml, gpu));
    }
  }
  // It stays started: without persistence mode, the driver would set every GPU up again for CUDA.
  return loads;
}

PciPlace pci_place(const std::string& pci_address, const fs::path& sys) {
  const fs::path devices = sys / "bus/pci/devices";
  const fs::path device = devices / pci_address;
  std::error_code ignored;
  PciPlace place{.cpus = cpus_near(pci_address, devices)};
  if (const int node = first_word_of<int>(device / "numa_node").value_or(-1); node >= 0) {
    place.numa_node = node;
    const fs::path members = sys / "devices/system/node" / ("node" + std::to_string(node));
    place.is_far = fs::exists(members, ignored) && std::ranges::none_of(place.cpus, [&](int cpu) {
                     return fs::exists(members / ("cpu" + std::to_string(cpu)), ignored);
                   });
  }
  place.has_iommu = fs::exists(device / "iommu_group", ignored) &&
                    first_word_of<std::string>(device / "iommu_group/type") != "identity";
  return place;
}

std::optional<double> cpu_quota(const fs::path& sys) {
  const fs::path group = sys / "fs/cgroup";
  double quota = 0;
  double period = 0;
  if (!(std::ifstream(group / "cpu.max") >> quota >> period)) {
    quota = first_word_of<double>(group / "cpu/cpu.cfs_quota_us").value_or(0);
    period = first_word_of<double>(group / "cpu/cpu.cfs_period_us").value_or(0);
  }
  return quota > 0 && period > 0 ? std::optional(quota / period) : std::nullopt;
}

}  // namespace pk::detail
