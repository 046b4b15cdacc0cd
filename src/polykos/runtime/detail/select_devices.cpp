#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include <polykos/runtime/group_options.hpp>
#include <polykos/support/error.hpp>
#include <polykos/support/text.hpp>

namespace pk::detail {
namespace {

const DeviceInfo& find_gpu(const std::string& name, const std::vector<DeviceInfo>& gpus) {
  const auto matches = [&](const DeviceInfo& gpu) {
    return name == std::to_string(gpu.gpu) ||
           (name.starts_with("GPU-") && gpu.uuid.starts_with(name));
  };
  const auto count = std::ranges::count_if(gpus, matches);
  if (count == 1) return *std::ranges::find_if(gpus, matches);
  std::string visible;
  for (const DeviceInfo& gpu : gpus) {
    visible += fmt::format("{}{} ({})", visible.empty() ? "" : ", ", gpu.gpu, gpu.uuid);
  }
  throw UsageError(fmt::format("--gpus: '{}' names {}; the visible ones are {}", name,
                               count == 0 ? "no GPU" : "several GPUs", visible));
}

std::size_t device_count(const GroupOptions& options, std::size_t gpu_count) {
  if (options.devices) return *options.devices;
  if (const char* text = std::getenv("POLYKOS_DEVICES"); text != nullptr && *text != '\0') {
    return parse_integer("POLYKOS_DEVICES", text, 1, max_devices);
  }
  if (options.slice_sms.size() > 1) return options.slice_sms.size();
  return std::max<std::size_t>(gpu_count, 1);
}

std::vector<int> slice_sizes(const GroupOptions& options, bool has_gpus) {
  const char* text = std::getenv("POLYKOS_SLICE_SMS");
  if (!options.slice_sms.empty() || !has_gpus || text == nullptr || *text == '\0') {
    return options.slice_sms;
  }
  return {static_cast<int>(parse_integer("POLYKOS_SLICE_SMS", text, 1, 4096))};
}

}  // namespace

std::vector<DeviceInfo> named_gpus(const GroupOptions& options,
                                   const std::vector<DeviceInfo>& gpus) {
  std::vector<DeviceInfo> chosen = options.gpus.empty() ? gpus : std::vector<DeviceInfo>{};
  for (const std::string& name : options.gpus) chosen.push_back(find_gpu(name, gpus));
  return chosen;
}

std::vector<DeviceInfo> select_devices(const GroupOptions& options,
                                       const std::vector<DeviceInfo>& gpus) {
  if (gpus.empty() && !(options.gpus.empty() && options.slice_sms.empty())) {
    throw UsageError(
        fmt::format("{} needs a GPU, and this host build only simulates devices; use a CUDA build",
                    options.gpus.empty() ? "--slice-sms" : "--gpus"));
  }
  const std::vector<DeviceInfo> chosen = named_gpus(options, gpus);

  const std::size_t count = device_count(options, chosen.size());
  if (count < 1 || count > max_devices) {
    throw UsageError(fmt::format("a group has from 1 to {} devices, not {}", max_devices,
                                 static_cast<int>(count)));
  }
  const std::vector<int> sms = slice_sizes(options, !gpus.empty());
  if (sms.size() > 1 && sms.size() != count) {
    throw UsageError(fmt::format("--slice-sms has {} sizes for {} devices; give one, or one each",
                                 sms.size(), count));
  }
  if (std::ranges::any_of(sms, [](int size) { return size < 1; })) {
    throw UsageError("--slice-sms: a slice needs at least one SM");
  }

  std::vector<DeviceInfo> devices(count);
  for (std::size_t device = 0; device < count && !chosen.empty(); ++device) {
    devices[device] = chosen[device % chosen.size()];
    if (!sms.empty()) {
      devices[device].kind = DeviceKind::slice;
      devices[device].sms = sms[device % sms.size()];
    }
  }
  return devices;
}

}  // namespace pk::detail
