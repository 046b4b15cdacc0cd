#include "command/scale/devices.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include <polykos/support/error.hpp>
#include <polykos/support/text.hpp>

namespace pk::command {
namespace {

constexpr int sms_in_a_part = 8;

std::vector<int> counts_from(const char* option, const std::string& list, int gpus) {
  std::set<int> counts;
  if (list.empty()) {
    const int most = gpus > 1 ? gpus : 4;
    for (int count = 1; count < most; count *= 2) counts.insert(count);
    counts.insert(most);
  } else {
    for (const Index count : parse_integers(option, list, 1, max_devices)) {
      counts.insert(static_cast<int>(count));
    }
  }
  return {counts.begin(), counts.end()};
}

}  // namespace

DevicePlan plan_devices(const std::string& counts, int slice_sms,
                        const std::vector<DeviceInfo>& gpus) {
  const int gpu_count = static_cast<int>(gpus.size());
  DevicePlan plan{counts_from("--devices", counts, gpu_count), slice_sms};
  const int most = plan.counts.back();
  if (gpus.empty() || (slice_sms == 0 && most <= gpu_count)) return plan;

  const int on_each = (most + gpu_count - 1) / gpu_count;
  const int sms = std::ranges::min(gpus, {}, &DeviceInfo::sms).sms;
  if (slice_sms == 0) plan.slice_sms = std::max(sms / on_each / sms_in_a_part, 1) * sms_in_a_part;
  if (plan.slice_sms * on_each > sms) {
    throw UsageError(fmt::format(
        "{} devices need {} slices of {} SMs on a GPU, and one has {} SMs; use fewer devices{}",
        most, on_each, plan.slice_sms, sms, slice_sms > sms_in_a_part ? " or smaller slices" : ""));
  }
  return plan;
}

DevicePlan plan_ranks(const std::string& ranks, const std::string& devices, int slice_sms,
                      int gpus) {
  if (ranks.empty()) return {counts_from("--devices", devices, gpus), slice_sms, 1};
  if (devices.find(',') != devices.npos) {
    throw UsageError("with --ranks, --devices is one number: the devices of each rank");
  }
  const int each = devices.empty() ? 1 : counts_from("--devices", devices, gpus).front();
  DevicePlan plan{counts_from("--ranks", ranks, gpus), slice_sms, each};
  if (plan.counts.back() * each > max_devices) {
    throw UsageError(fmt::format("{} ranks of {} devices are more than a group's {} devices",
                                 plan.counts.back(), each, max_devices));
  }
  for (int& count : plan.counts) count *= each;
  return plan;
}

}  // namespace pk::command
