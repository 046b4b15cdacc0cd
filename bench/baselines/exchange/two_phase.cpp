#include "baselines/exchange/two_phase.hpp"

#include <cuda.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <optional>
#include <stdexcept>
#include <string>

#include "baselines/exchange/two_phase_loop.hpp"

namespace pk::bench {
namespace {

using Slice = std::unique_ptr<CUgreenCtx_st, Releaser<cuGreenCtxDestroy>>;
using Slices = std::array<Slice, 2>;

void check_driver(CUresult status, const char* action) {
  if (status == CUDA_SUCCESS) return;
  const char* reason = nullptr;
  cuGetErrorString(status, &reason);
  throw std::runtime_error(std::string(action) + " failed: " + (reason ? reason : "unknown error"));
}

/// Green contexts on the first GPU, with no SM in common.
Slices make_slices(int sms) {
  check_cuda(cudaSetDevice(0), "cudaSetDevice");  // This also starts the driver.
  CUdevice gpu{};
  check_driver(cuDeviceGet(&gpu, 0), "cuDeviceGet");
  CUdevResource whole{};
  check_driver(cuDeviceGetDevResource(gpu, &whole, CU_DEV_RESOURCE_TYPE_SM), "counting the SMs");

  Slices slices;
  std::array<CUdevResource, slices.size()> groups{};
  unsigned granted = groups.size();
  check_driver(cuDevSmResourceSplitByCount(groups.data(), &granted, &whole, nullptr,
                                           CU_DEV_SM_RESOURCE_SPLIT_IGNORE_SM_COSCHEDULING, sms),
               "splitting the SMs");
  if (granted < groups.size() || groups[0].sm.smCount != static_cast<unsigned>(sms)) {
    throw std::invalid_argument("the GPU cannot be cut into two slices of " + std::to_string(sms) +
                                " SMs");
  }
  for (std::size_t i = 0; i < slices.size(); ++i) {
    CUdevResourceDesc description{};
    check_driver(cuDevResourceGenerateDesc(&description, &groups[i], 1), "describing a slice");
    CUgreenCtx context{};
    check_driver(cuGreenCtxCreate(&context, description, gpu, CU_GREEN_CTX_DEFAULT_STREAM),
                 "creating a slice");
    slices[i].reset(context);
  }
  return slices;
}

std::vector<TwoPhaseLoop::Device> devices_on(const Slices& slices) {
  std::vector<TwoPhaseLoop::Device> devices(slices.size());
  for (std::size_t i = 0; i < slices.size(); ++i) {
    CUstream stream{};
    check_driver(cuGreenCtxStreamCreate(&stream, slices[i].get(), CU_STREAM_NON_BLOCKING, 0),
                 "creating a stream");
    devices[i].gpu = 0;
    devices[i].stream.reset(stream);
  }
  return devices;
}

class NaiveTwoPhase final : public TwoPhaseRival {
 public:
  NaiveTwoPhase(int count, int rounds, int slice_sms)
      : rounds_(rounds), slices_(make_slices(slice_sms)), loop_(count, devices_on(slices_)) {}

  std::vector<double> weights() const override { return loop_.weights(); }
  void reset() override { loop_.reset(); }
  double copy_share() const override { return copy_share_; }
  void set_rounds(int rounds) { rounds_ = rounds; }

 private:
  using Clock = std::chrono::steady_clock;

  void issue() override {
    if (!start_) start_ = Clock::now();
    copy_seconds_ += loop_.iterate(rounds_);
  }

  void wait() override {
    loop_.wait();
    if (!start_) return;
    copy_share_ = copy_seconds_ / std::chrono::duration<double>(Clock::now() - *start_).count();
    copy_seconds_ = 0;
    start_.reset();
  }

  int rounds_;
  Slices slices_;  // They must outlive the loop's streams.
  TwoPhaseLoop loop_;
  std::optional<Clock::time_point> start_;
  double copy_seconds_ = 0;
  double copy_share_ = 0;
};

double median_copy_share(TwoPhaseRival& rival) {
  std::array<double, 5> shares{};
  for (double& share : shares) {
    rival.run(4);
    share = rival.copy_share();
  }
  std::sort(shares.begin(), shares.end());
  return shares[shares.size() / 2];
}

}  // namespace

std::shared_ptr<TwoPhaseRival> make_naive_two_phase(std::int64_t count, int rounds, int slice_sms) {
  return std::make_shared<NaiveTwoPhase>(narrow_count(count), rounds, slice_sms);
}

int rounds_for_half_copy_time(std::int64_t count, int slice_sms) {
  constexpr int attempts = 12;
  constexpr double close_enough = 0.005;
  int rounds = 256;
  NaiveTwoPhase rival(narrow_count(count), rounds, slice_sms);
  // One scaling would do if all the computing grew with the rounds, but phase two does not.
  for (int attempt = 0; attempt < attempts; ++attempt) {
    const double share = median_copy_share(rival);
    if (std::fabs(share - 0.5) < close_enough) break;
    rounds = static_cast<int>(std::clamp(std::round(rounds * share / (1 - share)), 1.0, 0x1p20));
    rival.set_rounds(rounds);
  }
  return rounds;
}

}  // namespace pk::bench
