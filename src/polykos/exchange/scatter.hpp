#pragma once

#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include <polykos/array/array.hpp>
#include <polykos/backend/kokkos/detail/wide_launch.hpp>
#include <polykos/exchange/detail/scatter_plan.hpp>
#include <polykos/kernels/parallel_for.hpp>
#include <polykos/kernels/parallel_teams.hpp>

// Sums whose bits depend on neither the order of their terms nor the devices that they came from.
namespace pk {
namespace detail {

/// A few teams do the work of many, so that their shared sums are seldom cleared and handed in.
template <int Rank, class Functor>
struct ScatterKernel {
  Functor functor;
  Grid grid;
  bool is_left;
  TeamSums sums;

  POLYKOS_FUNCTION void operator()(const WideTeam& team) const {
    sums.clear(team);
    const auto blocks = static_cast<unsigned>(grid.blocks());
    unsigned block = team.rank * team.parts() + team.part();
    // The warps meet only when counts need renewing, or when they have finished.
    for (;;) {
      POLYKOS_UNROLL(1)
      while (block < blocks) {
        grid.run_threads<Rank, false>(block, team.lane_in_part(), Team::size,
                                      InDimensions<Functor>{functor, is_left});
        block += team.count * team.parts();
        if (sums.needs_renewing()) break;
      }
      if (!lanes::any(block < blocks)) break;
      sums.renew(team);
    }
    sums.hand_in(team);
  }
};

template <int Rank, class Functor>
void emit_scatter(const Launch& launch, const ScatterPlan& plan, DeviceId device,
                  const Functor& functor) {
  using Kernel = ScatterKernel<Rank, Functor>;
  GroupState& group = launch.group();
  const int sms = group.info(device).sms;
  const int gpu = group.info(device).gpu;
  const TeamSums sums =
      plan.share(device, wide_team_memory<Kernel>(gpu), launch.part_on(device).size());
  for (const Segment& segment : launch.segments(device)) {
    const Grid grid = scatter_grid(launch.grid_work(segment), sms);
    std::vector<Access> accesses = launch.accesses(segment);
    const WideRequest request{grid.blocks(), sums.bytes(), sms,
                              group.watch_stop_flag(device, accesses)};
    const Kernel kernel{launch.bind(functor, segment), grid, launch.box().is_left, sums};
    group.emit({segment.queue, launch.label(), std::move(accesses),
                Work([label = launch.label(), request, kernel](const Space& space) {
                  launch_wide_teams(space, label, request, kernel);
                })});
  }
}

}  // namespace detail

/// Like `parallel_for`, for a kernel with `add()` views. What it adds, to any device's rows, is
/// then summed and added to the arrays and tables. Floating-point terms are summed as integers, to
/// 78 bits below an element's largest, and rounded once, to a double. An element takes up to 2^32
/// terms a call.
template <int Rank, class Functor>
void scatter_add(const std::string& label, const Range<Rank>& range, const Functor& functor) {
  using namespace detail;
  if constexpr (is_for_functor<Functor, Rank>()) {
    const Box& box = Internals::state(range);
    Launch launch(range.group(), label, Launch::Kind::scatter, box, AnyFunctor(functor));
    const ScatterPlan plan(launch);
    for (const DeviceId device : launch.group().local_ids()) {
      emit_scatter<Rank>(launch, plan, device, functor);
    }
    plan.deliver();
  }
}

template <class Functor>
void scatter_add(const std::string& label, const TeamPolicy& policy, const Functor& functor) {
  using namespace detail;
  if constexpr (is_for_functor<Functor, 0, const TeamMember&>()) {
    const LeaguePlan league = plan_for(policy, functor);
    Launch launch(policy.group(), label, Launch::Kind::scatter, league.checked_rows(label, 0),
                  AnyFunctor(functor), league.rows_per_team);
    const ScatterPlan plan(launch);
    emit_for_teams(launch, league, functor);
    plan.deliver();
  }
}

/// The reverse of `gather`: queues `to(indices(i), ...) += values(i, ...)` for every i, with the
/// same sums as above. The terms travel instead of the sums, so a device keeps only its own rows'.
/// An index out of range is a UsageError at the next wait. Between ranks the host waits for the
/// indices, and a term goes to the rank that owns its row alone.
template <class T, int Rank, class Layout>
void scatter_add(const Array<T, Rank, Layout>& to, const Array<T, Rank, Layout>& values,
                 const Array<Index>& indices) {
  using Number = typename ScatterView<T, Rank, Layout>::value_type;
  detail::scatter_rows(detail::state_of(to), detail::state_of(values), detail::state_of(indices),
                       std::is_floating_point_v<Number>);
}

}  // namespace pk
