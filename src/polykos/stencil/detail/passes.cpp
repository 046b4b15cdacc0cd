#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <utility>

#include <polykos/backend/detail/shared_memory.hpp>
#include <polykos/exchange/detail/box_moves.hpp>
#include <polykos/exchange/detail/halo_moves.hpp>
#include <polykos/exchange/exchange.hpp>
#include <polykos/runtime/detail/host_transfer.hpp>
#include <polykos/stencil/detail/passes.hpp>

namespace pk::detail {
namespace {

/// Two edges and an interior.
constexpr Index most_segments = 3;

}  // namespace

Passes::Passes(const StencilCall& call, const StencilPlan& plan)
    : call_(call), plan_(plan), group_(call.group()) {
  // All the halos first, since deepening one needs room for a second copy.
  if (group_.size() > 1) {
    for (ArrayState* array : call.arrays) deepen_halo(*array, Index{plan.depth} * call.radius());
  }
  for (int which = 0; which < call.changing; ++which) call.arrays[which]->spare();
  if (call.options.steps == 0) return;
  for (int which = call.changing; which < std::ssize(call.arrays); ++which) {
    exchange(which, false, plan.depth);
  }
}

const Shards& Passes::shards_of(int which, bool is_spare) const {
  ArrayState& array = *call_.arrays[which];
  return is_spare && which < call_.changing ? array.spare() : array.shards();
}

int Passes::split_axis() const {
  const ArrayShape& shape = call_.shape();
  return axis_of_dimension(shape.split, shape.rank, shape.is_left);
}

void Passes::exchange(int which, bool is_spare, int depth) const {
  if (group_.size() == 1) return;
  // A window has corners, and a dimension that is not cut wraps around within its device.
  BoxHalo halo{.has_corners = true};
  for (int axis = 0; axis < call_.shape().axes(); ++axis) {
    const int dimension = call_.shape().dimension_of(axis);
    halo.along[axis] = {call_.is_cut(dimension) ? Index{depth} * call_.radius() : 0,
                        call_.is_periodic(dimension) ? Ends::periodic : Ends::fixed};
  }
  move_halo("exchange_halo " + call_.arrays[which]->name(), shards_of(which, is_spare), halo);
}

Interval Passes::without_edges(Interval own, int depth) const {
  const Index apron = Index{depth} * call_.radius();
  Interval inner{own.begin + apron, own.end - apron};
  // Except along a walk, a whole tile costs no more than part of one.
  if (const KernelShape& kernel = plan_.kernel->shape;
      split_axis() < 2 || kernel.tile.is_resident) {
    const Index patch = kernel.tile.patch[split_axis()];
    const Index width = kernel.tile.cells(split_axis()) - (kernel.is_fused ? 2 * apron : 0);
    inner = inner.intersection({own.begin + width - wrap(own.begin - apron, patch),
                                own.end - width + wrap(-own.end - apron, patch)});
  }
  if (call_.is_periodic(call_.shape().split)) return inner;
  return {own.begin > 0 ? inner.begin : 0, own.end < call_.shape().rows() ? inner.end : own.end};
}

// As in `parallel_for`, the edges follow their halos on the upload queue, so that the next exchange
// need not wait for the interior.
std::vector<Segment> Passes::segments(DeviceId device, int depth) const {
  constexpr Index smallest_interior = Index{1} << 18;
  const Box box = call_.arrays.front()->box_on(device);
  const Interval own = box.rows();
  if (box.size() == 0) return {};
  // The edges of a box would take a whole tile on each side, which is much of it.
  if (group_.size() == 1 || !group_.options().overlap || call_.shape().is_boxes()) {
    return {{{device}, own}};
  }
  const Interval inner = without_edges(own, depth);
  if (inner.size() * call_.shape().row_size() < (group_.is_simulated() ? 1 : smallest_interior)) {
    return {{{device}, own}};
  }
  std::vector<Segment> parts;
  for (const Interval rows : {Interval{own.begin, inner.begin}, Interval{inner.end, own.end}}) {
    if (!rows.empty()) parts.push_back({{device, Lane::upload}, rows});
  }
  parts.push_back({{device}, inner});
  return parts;
}

Pass Passes::pass_over(const Segment& segment, const Request& request) const {
  const ArrayShape& shape = call_.shape();
  Box written = call_.arrays.front()->box_on(segment.queue.device);
  written.rows() = segment.rows;
  Pass pass;
  for (int dimension = 0; dimension < shape.rank; ++dimension) {
    PassAxis& axis = pass.axes[axis_of_dimension(dimension, shape.rank, shape.is_left)];
    const Interval cells = written.along[dimension];
    axis.extent = static_cast<int>(shape.extents[dimension]);
    axis.is_fixed = !call_.is_periodic(dimension);
    axis.wraps = !axis.is_fixed && !call_.is_cut(dimension);
    axis.written = {static_cast<int>(cells.begin), static_cast<int>(cells.end)};
  }
  pass.depth = request.depth;
  pass.first_full_look = request.look == Look::everywhere  ? 0
                         : request.look == Look::last_step ? pass.depth - 1
                                                           : pass.depth;
  pass.tolerance = std::bit_cast<AtomicWord>(std::fabs(call_.options.tolerance.value_or(0)));
  pass.report = group_.checker().report();

  const KernelShape& kernel = plan_.kernel->shape;
  const int on_an_sm =
      std::min(kernel.tile.blocks, (plan_.shared_bytes + reserved_shared_bytes) /
                                       (kernel.shared_bytes(pass.depth) + reserved_shared_bytes));
  cut_into_tiles(pass, kernel, on_an_sm * std::max(group_.info(segment.queue.device).sms, 2));
  return pass;
}

void Passes::queue_kernel(const Launch& launch, const Segment& segment, const Request& request,
                          Findings* findings, std::vector<Access> accesses) const {
  const DeviceId device = segment.queue.device;
  const ArrayShape& shape = call_.shape();
  PassLaunch kernel{
      launch, segment, pass_over(segment, request), {}, group_.watch_stop_flag(device, accesses)};
  kernel.pass.findings = findings;
  Box written = call_.arrays.front()->box_on(device);
  written.rows() = segment.rows;
  Box read = written;
  for (int dimension = 0; dimension < shape.rank; ++dimension) {
    const PassAxis& axis =
        kernel.pass.axes[axis_of_dimension(dimension, shape.rank, shape.is_left)];
    if (!axis.wraps) read.along[dimension] = {axis.read.begin, axis.read.end};
  }
  for (int which = 0; which < std::ssize(call_.arrays); ++which) {
    const ArrayState& array = *call_.arrays[which];
    const Shards& from = shards_of(which, request.is_from_spare);
    const auto [region, strides] = from.place(device, read);
    PassField& field = kernel.fields.emplace_back();
    field.from = from.origin(device);
    field.plane_stride = strides[shape.is_left ? shape.rank - 1 : 0];
    if (shape.rank == 3) field.row_stride = static_cast<int>(strides[1]);
    if (group_.checks_indices()) {
      field.site = group_.checker().site(call_.label, array.name(), Fault::beyond_radius);
    }
    accesses.push_back({region, Usage::read});
    if (which >= call_.changing) continue;
    const Shards& to = shards_of(which, !request.is_from_spare);
    field.to = to.origin(device);
    accesses.push_back({to.place(device, written).region, Usage::write});
  }
  group_.emit({segment.queue, call_.label, std::move(accesses),
               plan_.kernel->bind(call_.rule.object, kernel)});
}

void Passes::queue(const std::vector<Request>& requests) const {
  const Launch launch(call_.arrays.front()->group(), call_.label, Launch::Kind::replicated, {},
                      call_.rule);
  for (int which = 0; which < call_.changing; ++which) call_.arrays[which]->mark_written();
  launch.run([&] { return key_of_passes(requests); },
             [&] {
               for (const Request& request : requests) queue_pass(launch, request);
             });
}

CallKey Passes::key_of_passes(const std::vector<Request>& requests) const {
  CallKey key{reinterpret_cast<std::uintptr_t>(plan_.kernel->bind), requests.size(),
              std::bit_cast<std::uint64_t>(call_.options.tolerance.value_or(0))};
  for (const Request& request : requests) {
    key.push_back(8 * request.depth + 2 * static_cast<int>(request.look) +
                  (request.is_from_spare ? 1 : 0));
  }
  for (const ArrayState* array : call_.arrays) key.push_back(array->id());
  for (int dimension = 0; dimension < call_.shape().rank; ++dimension) {
    key.push_back(call_.is_periodic(dimension) ? 1 : 0);
  }
  return key;
}

void Passes::queue_pass(const Launch& launch, const Request& request) const {
  for (int which = 0; which < call_.changing; ++which) {
    exchange(which, request.is_from_spare, request.depth);
  }
  const bool finds = request.look != Look::nowhere;
  for (const DeviceId device : group_.local_ids()) {
    if (finds) group_.emit(zero_operation({device}, findings_on(device)));
    Index offset = 0;
    for (const Segment& segment : segments(device, request.depth)) {
      std::vector<Access> accesses = launch.accesses(segment);
      Findings* findings = nullptr;
      if (finds) {
        findings = access<Findings>(findings_on(device).part(offset, sizeof(Findings)),
                                    Usage::write, accesses);
        offset += sizeof(Findings);
      }
      queue_kernel(launch, segment, request, findings, std::move(accesses));
    }
  }
}

Region Passes::findings_on(DeviceId device) const {
  constexpr Index bytes = most_segments * sizeof(Findings);
  return group_.scratch().workspace(device, bytes).part(0, bytes);
}

Findings Passes::findings() const {
  std::vector<Findings> parts(most_segments * group_.local_ids().size());
  std::vector<HostPiece<std::byte>> pieces;
  for (const DeviceId device : group_.local_ids()) {
    pieces.push_back(
        {reinterpret_cast<std::byte*>(&parts[most_segments * pieces.size()]), findings_on(device)});
  }
  download(group_, call_.label + " changes", pieces);
  const auto joined = [](const Findings& one, const Findings& other) {
    return Findings{one.unsettled | other.unsettled, std::max(one.largest, other.largest)};
  };
  const Findings own = std::accumulate(parts.begin(), parts.end(), Findings{}, joined);
  return group_.spans_ranks() ? group_.ranks().all_reduce(own, joined) : own;
}

void Passes::copy_back_from_spare() const {
  for (int which = 0; which < call_.changing; ++which) {
    move_elements("copy " + call_.arrays[which]->name(), shards_of(which, false),
                  shards_of(which, true));
  }
}

}  // namespace pk::detail
