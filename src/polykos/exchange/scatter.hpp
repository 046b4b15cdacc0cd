#pragma once

#include <string>
#include <type_traits>
#include <utility>

#include <polykos/array/array.hpp>
#include <polykos/exchange/detail/scatter_kernels.hpp>
#include <polykos/exchange/detail/scatter_plan.hpp>
#include <polykos/kernels/parallel_for.hpp>
#include <polykos/kernels/parallel_teams.hpp>

// Sums whose bits depend on neither the order of their terms nor the devices that they came from.
namespace pk {
namespace detail {

/// A few teams do the work of many, so that their shared sums are seldom cleared and handed in.
template <int Rank, class Functor>
struct ScatterKernel {
  GridOfTeams<Rank, Functor> work;
  Index teams;
  TeamSums sums;
  int shared_bytes;

  POLYKOS_FUNCTION void operator()(const Team& team) const {
    AtomicWord* shared = team_memory();
    for (int word = team.lane(); word < sums.words; word += Team::size) shared[word] = 0;
    Team::barrier();
    POLYKOS_UNROLL(1)
    for (Index rank = team.rank(); rank < work.grid.blocks(); rank += teams) {
      work(Team(rank, team.lane()));
    }
    Team::barrier();
    for (int k = 0; k < sums.count; ++k) {
      const TeamSums::Target& target = sums.targets[k];
      for (int word = team.lane(); word < target.words; word += Team::size) {
        merge_word(target.sums, word, shared[target.first_word + word], target.is_real);
      }
    }
  }
};

template <int Rank, class Functor>
void emit_scatter(const Launch& launch, const Segment& segment, const Functor& functor,
                  const TeamSums& sums) {
  constexpr Index teams_per_sm = 32;
  const int sms = launch.group().info(segment.queue.device).sms;
  const GridWork work = launch.grid_work(segment);
  const Grid grid(work, usual_block(work, sms, Block::anchored_width));
  const Index teams =
      sums.words > 0 ? lesser(grid.blocks(), teams_per_sm * greater(sms, 1)) : grid.blocks();
  emit_teams(
      launch.group(), segment.queue, launch.label(), launch.accesses(segment), teams,
      ScatterKernel<Rank, Functor>{{launch.bind(functor, segment), grid, launch.box().is_left},
                                   teams,
                                   sums,
                                   sums.words * int{sizeof(AtomicWord)}});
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
    const ScatterPlan plan(launch, Team::size > 1);
    for (const DeviceId device : launch.group().ids()) {
      for (const Segment& segment : launch.segments(device)) {
        emit_scatter<Rank>(launch, segment, functor, plan.team_sums(device));
      }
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
    const ScatterPlan plan(launch, false);
    emit_for_teams(launch, league, functor);
    plan.deliver();
  }
}

/// The reverse of `gather`: queues `to(indices(i), ...) += values(i, ...)` for every i, with the
/// same sums as above. The terms travel instead of the sums, so a device keeps only its own rows'.
/// An index out of range is a UsageError at the next wait.
template <class T, int Rank, class Layout>
void scatter_add(const Array<T, Rank, Layout>& to, const Array<T, Rank, Layout>& values,
                 const Array<Index>& indices) {
  using Number = typename ScatterView<T, Rank, Layout>::value_type;
  detail::scatter_rows(detail::state_of(to), detail::state_of(values), detail::state_of(indices),
                       std::is_floating_point_v<Number>);
}

}  // namespace pk
