#pragma once

#include <vector>

#include <polykos/stencil/detail/call.hpp>

namespace pk::detail {

/// Queues the passes of one call. They go back and forth between each array and its spare copy.
class Passes {
 public:
  /// Where a pass looks for changes. A sample can show only that a step has not settled.
  enum class Look { nowhere, sample, last_step, everywhere };

  struct Request {
    int depth = 1;
    bool is_from_spare = false;
    Look look = Look::nowhere;
  };

  /// Gives the arrays the memory that they lack, and fills the coefficients' halos.
  Passes(const StencilCall& call, const StencilPlan& plan);

  /// For each, the exchange and then the kernels. A list that keeps coming becomes one graph.
  void queue(const std::vector<Request>& requests) const;
  /// Waits for what the last pass has found on all devices.
  Findings findings() const;
  void copy_back_from_spare() const;

 private:
  const Shards& shards_of(int which, bool is_spare) const;
  int split_axis() const;
  void exchange(int which, bool is_spare, int depth) const;
  std::vector<Segment> segments(DeviceId device, int depth) const;
  Pass pass_over(const Segment& segment, const Request& request) const;
  void queue_kernel(const Launch& launch, const Segment& segment, const Request& request,
                    Findings* findings, std::vector<Access> accesses) const;
  void queue_pass(const Launch& launch, const Request& request) const;
  CallKey key_of_passes(const std::vector<Request>& requests) const;
  Interval without_edges(Interval own, int depth) const;
  Region findings_on(DeviceId device) const;

  const StencilCall& call_;
  StencilPlan plan_;
  GroupState& group_;
};

}  // namespace pk::detail
