// The few NVML calls that the doctor makes, for an idle GPU, a busy one and one that will not say.
#include <array>
#include <cstdio>

namespace {

struct Gpu {
  const char* uuid;
  unsigned busy_percent;
  unsigned processes;
  bool answers;
};

std::array<Gpu, 3> gpus{
    {{"GPU-idle", 0, 0, true}, {"GPU-busy", 97, 2, true}, {"GPU-mute", 0, 0, false}}};

constexpr int not_supported = 3;
constexpr int insufficient_size = 7;

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

int nvmlInit_v2() { return 0; }

int nvmlDeviceGetCount_v2(unsigned* count) {
  *count = gpus.size();
  return 0;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, void** gpu) {
  *gpu = &gpus.at(index);
  return 0;
}

int nvmlDeviceGetUUID(void* gpu, char* uuid, unsigned room) {
  std::snprintf(uuid, room, "%s", static_cast<Gpu*>(gpu)->uuid);
  return 0;
}

int nvmlDeviceGetUtilizationRates(void* gpu, unsigned* rates) {
  rates[0] = static_cast<Gpu*>(gpu)->busy_percent;
  rates[1] = 1;
  return static_cast<Gpu*>(gpu)->answers ? 0 : not_supported;
}

int nvmlDeviceGetComputeRunningProcesses_v3(void* gpu, unsigned* count, void* /*list*/) {
  if (!static_cast<Gpu*>(gpu)->answers) return not_supported;
  *count = static_cast<Gpu*>(gpu)->processes;
  return *count > 0 ? insufficient_size : 0;
}
}
// NOLINTEND(readability-identifier-naming)
