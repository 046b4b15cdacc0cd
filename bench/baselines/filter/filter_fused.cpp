#include <cooperative_groups.h>

#include <algorithm>
#include <stdexcept>

#include "baselines/common/cuda_support.hpp"
#include "baselines/filter/filter.hpp"
#include "baselines/filter/fused_phases.hpp"

namespace pk::bench {
namespace {

// With four, registers spill.
constexpr int fused_blocks_per_sm = 3;

template <class Phases>
__global__ void __launch_bounds__(Phases::threads, fused_blocks_per_sm)
    fused_move(Phases phases, int step) {
  phases.move_and_weigh(step);
}

template <class Phases>
__global__ void __launch_bounds__(Phases::threads, fused_blocks_per_sm)
    fused_resample(Phases phases, int step) {
  phases.resample(step);
}

template <class Phases>
__global__ void __launch_bounds__(Phases::threads, fused_blocks_per_sm)
    fused_series(Phases phases, int steps) {
  const cooperative_groups::grid_group grid = cooperative_groups::this_grid();
  for (int step = 0; step < steps; ++step) {
    phases.move_and_weigh(step);
    grid.sync();
    phases.resample(step);
    grid.sync();
  }
}

template <class Phases>
class FusedFilter final : public OnStream<FilterRival> {
 public:
  FusedFilter(const std::vector<double>& series, int particles, std::uint64_t seed, Fusion fusion)
      : steps_(static_cast<int>(series.size())), particles_(particles), seed_(seed) {
    if (particles % Phases::chunk != 0) {
      throw std::invalid_argument("the fused filter needs a multiple of 1024 particles");
    }
    check_cuda(cudaMemcpyAsync(series_.get(), series.data(), steps_ * sizeof(double),
                               cudaMemcpyHostToDevice, stream()),
               "uploading the series");
    // The first move multiplies a parent by zero.
    check_cuda(cudaMemsetAsync(parents_.get(), 0, particles_ * sizeof(double), stream()),
               "clearing the particles");
    if (fusion == Fusion::graph) record_graph();
  }

  std::vector<FilterStep> steps() const override { return download(results_.get(), steps_); }

 private:
  /// All are resident at once.
  int blocks() const {
    int sms = 0;
    check_cuda(cudaDeviceGetAttribute(&sms, cudaDevAttrMultiProcessorCount, 0), "counting SMs");
    return std::min({fused_blocks_per_sm * sms, particles_ / Phases::chunk, Phases::most_blocks});
  }

  Phases phases() const {
    return {series_.get(),
            particles_,
            seed_,
            sv::stationary_deviation(),
            parents_.get(),
            states_.get(),
            log_weights_.get(),
            spans_.get(),
            results_.get()};
  }

  void record_graph() {
    check_cuda(cudaStreamBeginCapture(stream(), cudaStreamCaptureModeThreadLocal), "a capture");
    for (int step = 0; step < steps_; ++step) {
      fused_move<<<blocks_, Phases::threads, 0, stream()>>>(phases(), step);
      fused_resample<<<blocks_, Phases::threads, 0, stream()>>>(phases(), step);
    }
    cudaGraph_t recorded = nullptr;
    check_cuda(cudaStreamEndCapture(stream(), &recorded), "recording the filter");
    const std::unique_ptr<CUgraph_st, Releaser<cudaGraphDestroy>> owner(recorded);
    cudaGraphExec_t graph = nullptr;
    check_cuda(cudaGraphInstantiate(&graph, recorded), "building the filter's graph");
    graph_.reset(graph);
  }

  void issue() override {
    if (graph_) return check_cuda(cudaGraphLaunch(graph_.get(), stream()), "the filter's graph");
    Phases given = phases();
    void* arguments[] = {&given, &steps_};
    check_cuda(cudaLaunchCooperativeKernel(reinterpret_cast<const void*>(&fused_series<Phases>),
                                           blocks_, Phases::threads, arguments, 0, stream()),
               "the persistent filter");
  }

  int steps_;
  int particles_;
  std::uint64_t seed_;
  int blocks_ = blocks();
  DeviceBuffer<double> series_ = allocate_on_device<double>(steps_);
  DeviceBuffer<double> parents_ = allocate_on_device<double>(particles_);
  DeviceBuffer<double> states_ = allocate_on_device<double>(particles_);
  DeviceBuffer<double> log_weights_ = allocate_on_device<double>(particles_);
  DeviceBuffer<SpanSums> spans_ = allocate_on_device<SpanSums>(blocks_);
  DeviceBuffer<FilterStep> results_ = allocate_on_device<FilterStep>(steps_);
  std::unique_ptr<CUgraphExec_st, Releaser<cudaGraphExecDestroy>> graph_;
};

}  // namespace

std::shared_ptr<FilterRival> make_fused_filter(const std::vector<double>& series,
                                               std::int64_t particles, std::uint64_t seed,
                                               Fusion fusion) {
  using Few = FusedPhases<1, 1>;
  using Many = FusedPhases<2, 2>;
  const int count = narrow_count(particles);
  if (count <= Few::chunk * Few::most_blocks) {
    return std::make_shared<FusedFilter<Few>>(series, count, seed, fusion);
  }
  return std::make_shared<FusedFilter<Many>>(series, count, seed, fusion);
}

}  // namespace pk::bench
