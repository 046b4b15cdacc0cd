#pragma once

#include <span>
#include <string>
#include <vector>

#include <polykos/kernels/detail/launch.hpp>
#include <polykos/stencil/detail/tiles.hpp>
#include <polykos/stencil/stencil_options.hpp>

namespace pk::detail {

/// A pass over some rows of one device.
struct PassLaunch {
  const Launch& launch;
  Segment segment;
  Pass pass;
  std::vector<PassField> fields;
  const int* stop_flag;
};

/// One of the kernels that a rule has been compiled into.
struct StencilKernel {
  KernelShape shape;
  /// Whether it serves axes that wrap around.
  bool may_wrap;
  Work (*bind)(const void* rule, const PassLaunch& launch);
};

/// A call of `stencil_steps`, for code that does not know its types.
struct StencilCall {
  const std::string& label;
  const StencilOptions& options;
  AnyFunctor rule;
  std::vector<ArrayState*> arrays;
  /// So many of the first arrays change.
  int changing;
  /// The best first. The last serves any call.
  std::vector<StencilKernel> kernels;

  GroupState& group() const { return arrays.front()->group_state(); }
  const ArrayShape& shape() const { return arrays.front()->shape(); }
  int radius() const { return kernels.front().shape.radius; }
  bool is_measured() const { return options.tolerance || options.measures_change; }
  /// Whether several devices share the dimension.
  bool is_cut(int dimension) const {
    const int axis = shape().axis_of(dimension);
    return axis >= 0 && arrays.front()->decomposition().axis(axis).devices() > 1;
  }
  bool is_periodic(int dimension) const {
    const Ends ends =
        options.ends.empty() ? arrays.front()->halo().ends_in(dimension) : options.ends[dimension];
    return ends == Ends::periodic;
  }
};

/// Throws UsageError, naming the cause, for a call that cannot be honoured.
void require_valid(const StencilCall& call);

struct StencilPlan {
  const StencilKernel* kernel;
  int depth;
  /// The most that a block may have.
  int shared_bytes;
};

/// The kernel depends on the rule, the shape, the ends and the GPU's model alone.
StencilPlan plan_of(const StencilCall& call);

StencilResult take_steps(const StencilCall& call);

}  // namespace pk::detail
