#pragma once

#include <cuda_runtime_api.h>

#include <memory>
#include <vector>

#include "baselines/common/cuda_support.hpp"

namespace pk::bench {

/// The naive two-phase loop, which the rival runs on slices and `naive_two_phase` on GPUs.
/// Its calls leave any of those GPUs current.
class TwoPhaseLoop {
 public:
  struct Device {
    int gpu;
    std::unique_ptr<CUstream_st, Releaser<cudaStreamDestroy>> stream;
  };

  /// Shares the elements evenly, and starts from the initial weights.
  TwoPhaseLoop(int count, std::vector<Device> devices);

  /// Returns the seconds spent on copies, with phase two still running.
  double iterate(int rounds);

  /// From now on the states go straight from GPU to GPU, and the host does not wait for them.
  void use_peer_copies();

  void wait() const;
  void reset();
  std::vector<double> weights() const;

 private:
  using Event = std::unique_ptr<CUevent_st, Releaser<cudaEventDestroy>>;

  struct Part {
    Device device;
    int first;
    int size;
    DeviceBuffer<double> weights;  ///< This part's only.
    DeviceBuffer<double> states;   ///< Every part's.
    Event computed;
    Event fetched;

    /// Makes the GPU current, and returns the stream.
    cudaStream_t select() const;
    void copy(double* to, const double* from, int values) const;
  };

  static Event make_event();
  double swap_states();
  void fetch_states();
  /// Makes every stream wait until all have come this far.
  void meet(Event Part::*event) const;

  int count_;
  bool uses_peer_copies_ = false;
  std::unique_ptr<double, Releaser<cudaFreeHost>> staging_;
  std::vector<Part> parts_;
};

}  // namespace pk::bench
