#include <fmt/format.h>
#include <fmt/ranges.h>

#include <numeric>

#include <polykos/backend/cuda/slices.hpp>
#include <polykos/support/error.hpp>

namespace pk::detail::cuda {

std::vector<GreenContext> make_slices(int gpu, const std::vector<int>& sms) {
  constexpr std::string_view action = "dividing it into slices";
  const GpuGuard guard(gpu);
  CUdevice device{};
  check(cuDeviceGet(&device, gpu), action, gpu);
  CUdevResource whole{};
  check(cuDeviceGetDevResource(device, &whole, CU_DEV_RESOURCE_TYPE_SM), action, gpu);

  // A GPU splits once, into equal parts. Unequal slices take several parts each.
  unsigned part_size = 0;
  std::size_t total = 0;
  for (const int count : sms) {
    part_size = std::gcd(part_size, static_cast<unsigned>(count));
    total += count;
  }
  const auto refusal = [&] {
    return UsageError(
        fmt::format("GPU {} has {} SMs and cannot be cut into slices of {}; use fewer or smaller "
                    "slices, in multiples of 8",
                    gpu, whole.sm.smCount, fmt::join(sms, ", ")));
  };
  if (total > whole.sm.smCount) throw refusal();
  std::vector<CUdevResource> parts(total / part_size);
  auto granted = static_cast<unsigned>(parts.size());
  const CUresult status =
      cuDevSmResourceSplitByCount(parts.data(), &granted, &whole, nullptr,
                                  CU_DEV_SM_RESOURCE_SPLIT_IGNORE_SM_COSCHEDULING, part_size);
  if (status != CUDA_SUCCESS || granted < parts.size() || parts[0].sm.smCount != part_size) {
    throw refusal();
  }

  std::vector<GreenContext> slices;
  CUdevResource* next = parts.data();
  for (const int count : sms) {
    CUdevResourceDesc description{};
    check(cuDevResourceGenerateDesc(&description, next, count / part_size), action, gpu);
    next += count / part_size;
    CUgreenCtx context{};
    check(cuGreenCtxCreate(&context, description, device, CU_GREEN_CTX_DEFAULT_STREAM), action,
          gpu);
    slices.push_back(GreenContext(context, {gpu}));
  }
  return slices;
}

}  // namespace pk::detail::cuda
