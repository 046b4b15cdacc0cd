#include <cuda_runtime_api.h>

#include <algorithm>
#include <bit>
#include <utility>
#include <vector>

#include <polykos/backend/kokkos/detail/block_tuner.hpp>

namespace pk::detail {

/// The first launch loads the kernel and is not timed. Then every candidate is timed once, and
/// those that come close twice more. The median counts, because devices that share memory make a
/// single time too short as easily as too long. Any failure leaves the usual block.
class BlockTuner::Search {
 public:
  explicit Search(const std::vector<Block>& blocks)
      : best_(blocks.front()), is_over_(blocks.size() == 1) {
    for (const Block& block : blocks) candidates_.push_back({block, {}});
  }
  ~Search() { finish(); }
  Search(const Search&) = delete;
  Search& operator=(const Search&) = delete;

  void launch(cudaStream_t stream, bool may_time, const Launcher& launcher) {
    const bool may_go_on = !is_over_ && std::exchange(is_warm_, true) && !is_capturing(stream);
    const std::size_t trial = events_.size() / 2;
    if (may_go_on && trial == rounds_ * candidates_.size()) {
      decide_if_done();
    } else if (may_go_on && may_time && mark(stream)) {
      launcher(candidates_[trial % candidates_.size()].block);
      mark(stream);
      return;
    }
    launcher(best_);
  }

 private:
  struct Candidate {
    Block block;
    /// In milliseconds, sorted.
    std::vector<float> times;
    float median() const { return times[times.size() / 2]; }
  };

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
    for (std::size_t trial = 0; 2 * trial < events_.size(); ++trial) {
      float taken = 0;
      if (cudaEventElapsedTime(&taken, events_[2 * trial], events_[2 * trial + 1]) != cudaSuccess) {
        cudaGetLastError();
        return finish();
      }
      std::vector<float>& times = candidates_[trial % candidates_.size()].times;
      times.insert(std::ranges::upper_bound(times, taken), taken);
    }
    const Candidate fastest = std::ranges::min(candidates_, {}, &Candidate::median);
    // A smaller gain is the noise of events.
    const bool gains = fastest.median() < 0.99F * candidates_.front().median() - 0.001F;
    best_ = gains ? fastest.block : candidates_.front().block;
    std::erase_if(candidates_,
                  [&](const Candidate& each) { return each.median() > 1.3F * fastest.median(); });
    if (std::exchange(rounds_, 2) == 2 || candidates_.size() == 1) return finish();
    destroy_events();
  }

  void destroy_events() {
    for (cudaEvent_t event : std::exchange(events_, {})) cudaEventDestroy(event);
  }

  void finish() {
    is_over_ = true;
    destroy_events();
  }

  std::vector<Candidate> candidates_;
  /// Two for each trial.
  std::vector<cudaEvent_t> events_;
  /// How often each candidate is timed before the next decision.
  std::size_t rounds_ = 1;
  Block best_;
  bool is_warm_ = false;
  bool is_over_;
};

void BlockTuner::launch(void* stream, const void* kernel, const GridWork& work, int sms,
                        bool may_time, const Launcher& launcher) {
  if (work.items() < GridWork::few_items) return launcher(usual_block(work, sms));
  // Extents that differ by less than a factor of two share a search, unless a block may span them.
  std::uint64_t extents = 0;
  for (int axis = 0; axis < work.rank; ++axis) {
    const auto extent = static_cast<std::uint64_t>(work.axes[axis].size());
    extents = extents << 8 | (extent < 128 ? extent : 128 + std::bit_width(extent));
  }
  std::shared_ptr<Search>& search = searches_[{kernel, extents}];
  if (!search) {
    cudaFuncAttributes attributes{};
    cudaFuncGetAttributes(&attributes, kernel);  // If it fails, so does the launch.
    search = std::make_shared<Search>(candidate_blocks(work, sms, attributes.maxThreadsPerBlock));
  }
  search->launch(static_cast<cudaStream_t>(stream), may_time, launcher);
}

}  // namespace pk::detail
