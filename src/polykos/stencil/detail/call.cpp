// What a stencil refuses, and which kernel and depth it takes.
#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include <polykos/backend/detail/shared_memory.hpp>
#include <polykos/stencil/detail/call.hpp>

namespace pk::detail {
namespace {

[[noreturn]] void refuse_stencil(const StencilCall& call, const std::string& cause) {
  throw UsageError(fmt::format("stencil '{}' {}", call.label, cause));
}

class CaptureFinder final : Binder {
 public:
  CaptureFinder() : Binder(true) {}
  std::vector<ViewSpec> found;

 private:
  void bind(Binding& copy) override { found.push_back(copy.spec); }
};

void require_valid_options(const StencilCall& call) {
  const StencilOptions& options = call.options;
  if (options.steps < 0) refuse_stencil(call, fmt::format("cannot take {} steps", options.steps));
  if (options.depth < 0) refuse_stencil(call, fmt::format("cannot fuse {} steps", options.depth));
  if (options.tolerance && !(*options.tolerance >= 0)) {
    refuse_stencil(call, fmt::format("needs a tolerance of 0 or more, not {}", *options.tolerance));
  }
  if (!options.ends.empty() && std::ssize(options.ends) != call.shape().rank) {
    refuse_stencil(call, fmt::format("has ends for {} dimensions, and its fields have {}",
                                     options.ends.size(), call.shape().rank));
  }
  if (call.is_measured()) {
    call.group().require_outside_step("waits for the changes of the stencil", call.label);
  }
}

void require_valid_arrays(const StencilCall& call) {
  const ArrayState& first = *call.arrays.front();
  for (int which = 1; which < std::ssize(call.arrays); ++which) {
    const ArrayState& other = *call.arrays[which];
    first.require_same_group(other, "stencil_steps");
    if (other.extents() != first.extents()) {
      refuse_stencil(call,
                     fmt::format("needs one shape, but '{}' is {} and '{}' is {}", first.name(),
                                 first.shape().text(), other.name(), other.shape().text()));
    }
    if (other.shape() != first.shape() ||
        !other.decomposition().is_cut_like(first.decomposition())) {
      refuse_stencil(call, fmt::format("uses '{}' and '{}', which are split differently; make both "
                                       "from one pk::Split, or one pk::like the other",
                                       first.name(), other.name()));
    }
    if (std::count(call.arrays.begin(), call.arrays.begin() + std::min(which, call.changing),
                   &other) > 0) {
      refuse_stencil(call, fmt::format("changes '{}', so it can be given only once", other.name()));
    }
  }
  // Kernels count the cells of a plane, and the planes, with 32 bits.
  constexpr Index most_cells = Index{1} << 30;
  const Index planes = first.extents()[call.shape().is_left ? call.shape().rank - 1 : 0];
  if (planes > most_cells || first.size() > planes * most_cells) {
    refuse_stencil(call, fmt::format("cannot take '{}', which is {}: its slowest extent, and the "
                                     "product of the others, may each be 2^30 at most",
                                     first.name(), first.shape().text()));
  }
}

void require_valid_captures(const StencilCall& call) {
  CaptureFinder finder;
  call.rule.copy(call.rule.object, nullptr, nullptr);
  for (const ViewSpec& spec : finder.found) {
    const auto entry = call.group().resources().find(spec.resource);
    if (entry == call.group().resources().end()) continue;
    const std::string& name = entry->second->name();
    if (entry->second->as_array() != nullptr && spec.mode != Mode::read_all) {
      refuse_stencil(call, fmt::format("has a rule that captures '{0}'; pass pk::read_only({0}) "
                                       "after the fields, and take a pk::Window of it",
                                       name));
    }
    if (std::count(call.arrays.begin(), call.arrays.begin() + call.changing, entry->second) > 0) {
      refuse_stencil(call, fmt::format("changes '{}', so its rule cannot capture it", name));
    }
    if (writes(spec.mode) && !is_field(spec.mode)) {
      refuse_stencil(call,
                     fmt::format("has a rule that could write '{}'; capture its read()", name));
    }
  }
}

/// A cell beyond a periodic end must have the same place in a patch as the cell that it stands for.
bool serves(const StencilKernel& kernel, const StencilCall& call, int shared_bytes) {
  const ArrayShape& shape = call.shape();
  for (int dimension = 0; dimension < shape.rank; ++dimension) {
    const int patch =
        kernel.shape.tile.patch[axis_of_dimension(dimension, shape.rank, shape.is_left)];
    if (call.is_periodic(dimension) &&
        (!kernel.may_wrap || shape.extents[dimension] % patch != 0)) {
      return false;
    }
  }
  return !kernel.shape.is_fused || kernel.shape.deepest(shared_bytes) > 1;
}

}  // namespace

void require_valid(const StencilCall& call) {
  require_valid_options(call);
  require_valid_arrays(call);
  require_valid_captures(call);
}

StencilPlan plan_of(const StencilCall& call) {
  GroupState& group = call.group();
  int shared_bytes = most_shared_bytes(group.info(group.first_local()).gpu);
  if (group.spans_ranks()) shared_bytes = group.ranks().all_reduce(shared_bytes, lesser<int>);
  const StencilKernel& kernel = *std::ranges::find_if(
      call.kernels, [&](const StencilKernel& one) { return serves(one, call, shared_bytes); });

  Index depth = std::min(kernel.shape.tile.depth, kernel.shape.deepest(shared_bytes));
  if (group.size() > 1) {
    // Small shards gain more from fewer exchanges than they lose to wider overlaps. But a halo is
    // computed twice, so it should be thin beside its shard.
    constexpr Index small_shard_rows = 1024;
    constexpr Index halos_in_a_shard = 4;
    const Decomposition& cuts = call.arrays.front()->decomposition();
    Index rows = std::numeric_limits<Index>::max();
    for (int axis = 0; axis < cuts.axes(); ++axis) {
      const Partition& along = cuts.axis(axis);
      if (along.devices() > 1) rows = std::min(rows, along.rows() / along.devices());
    }
    if (kernel.shape.tile.is_resident && rows < small_shard_rows) depth += depth / 2;
    depth = std::min(depth, rows / halos_in_a_shard / call.radius());
  }
  if (call.options.depth > 0)
    depth = std::min(call.options.depth, kernel.shape.deepest(shared_bytes));
  depth = std::max<Index>(depth, 1);

  // What a repeated step has recorded so far would not follow an array to deeper halos.
  for (const ArrayState* array : call.arrays) {
    if (group.step() == nullptr || group.size() == 1) break;
    depth = std::min(depth, array->halo_room() / call.radius());
    if (depth > 0) continue;
    group.require_outside_step(
        fmt::format("gives '{}' a halo, as the first call of stencil '{}' does, even of 0 steps",
                    array->name(), call.label));
  }
  return {&kernel, static_cast<int>(depth), shared_bytes};
}

}  // namespace pk::detail
