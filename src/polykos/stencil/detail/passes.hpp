#pragma once

#include <vector>

#include <polykos/stencil/detail/call.hpp>

namespace pk::detail {

/// Queues the passes of one call. They go back and forth between each array and its spare copy.
class Passes {
 public:
  struct Request {
    int depth = 1;
    bool is_from_spare = false;
    bool finds_unsettled = false;
    bool finds_largest = false;
  };

  /// Gives the arrays the memory that they lack, and fills the coefficients' halos.
  Passes(const StencilCall& call, const StencilPlan& plan);

  /// The exchange, and then the kernels.
  void queue(const Request& request) const;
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
  Region findings_on(DeviceId device) const;

  const StencilCall& call_;
  StencilPlan plan_;
  GroupState& group_;
};

}  // namespace pk::detail
