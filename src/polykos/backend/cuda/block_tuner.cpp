#include <cuda_runtime_api.h>

#include <algorithm>
#include <bit>
#include <vector>

#include <polykos/backend/kokkos/detail/block_tuner.hpp>

namespace pk::detail {

/// The first launch loads the kernel and is not timed. Then every candidate is timed in each of a
/// few rounds, and counts with its best time. Any failure leaves the usual block.
class BlockTuner::Search {
 public:
  explicit Search(std::vector<Block> candidates)
      : candidates_(std::move(candidates)), is_over_(candidates_.size() == 1) {}
  ~Search() { finish(); }
  Search(const Search&) = delete;
  Search& operator=(const Search&) = delete;

  void launch(cudaStream_t stream, bool may_time, const Launcher& launcher) {
    const bool may_go_on = !is_over_ && std::exchange(is_warm_, true) && !is_capturing(stream);
    const std::size_t trial = events_.size() / 2;
    if (may_go_on && trial == rounds * candidates_.size()) {
      decide_if_done();
    } else if (may_go_on && may_time && mark(stream)) {
      launcher(candidates_[trial % candidates_.size()]);
      mark(stream);
      return;
    }
    launcher(candidates_[best_]);
  }

 private:
  static constexpr std::size_t rounds = 2;

  static bool is_capturing(cudaStream_t stream) {
    cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
    return cudaStreamIsCapturing(stream, &status) != cudaSuccess ||
           status != cudaStreamCaptureStatusNone;
  }

  bool mark(cudaStream_t stream) {
    cudaEvent_t event = nullptr;
    if (cudaEventCreate(&event) == cudaSuccess) events_.push_back(event);
    if (event != nullptr && cudaEventRecord(event, stream) == cudaSuccess) return true;
    cudaGetLastError();
    finish();
    return false;
  }

  void decide_if_done() {
    if (cudaEventQuery(events_.back()) != cudaSuccess) return;
    std::vector<float> times(candidates_.size());
    for (std::size_t trial = 0; 2 * trial < events_.size(); ++trial) {
      float taken = 0;
      if (cudaEventElapsedTime(&taken, events_[2 * trial], events_[2 * trial + 1]) != cudaSuccess) {
        cudaGetLastError();
        return finish();
      }
      float& time = times[trial % times.size()];
      time = trial < times.size() ? taken : std::min(time, taken);
    }
    // In milliseconds. A smaller gain is the noise of events.
    const auto fastest = std::ranges::min_element(times);
    if (*fastest < 0.99F * times.front() - 0.001F) best_ = fastest - times.begin();
    finish();
  }

  void finish() {
    is_over_ = true;
    for (cudaEvent_t event : std::exchange(events_, {})) cudaEventDestroy(event);
  }

  std::vector<Block> candidates_;
  /// Two for each trial.
  std::vector<cudaEvent_t> events_;
  std::size_t best_ = 0;
  bool is_warm_ = false;
  bool is_over_;
};

void BlockTuner::launch(void* stream, const void* kernel, const GridWork& work, int sms,
                        bool may_time, const Launcher& launcher) {
  constexpr Index fewest_items = Index{1} << 15;
  if (work.items() < fewest_items) return launcher(usual_block(work, sms));
  // Extents that differ by less than a factor of two share a search, unless a block may span them.
  std::uint64_t extents = 0;
  for (int axis = 0; axis < work.rank; ++axis) {
    const auto extent = static_cast<std::uint64_t>(work.axes[axis].size());
    extents = extents << 8 | (extent < 128 ? extent : 128 + std::bit_width(extent));
  }
  std::shared_ptr<Search>& search = searches_[{kernel, extents}];
  if (!search) search = std::make_shared<Search>(candidate_blocks(work, sms));
  search->launch(static_cast<cudaStream_t>(stream), may_time, launcher);
}

}  // namespace pk::detail
