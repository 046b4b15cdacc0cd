#pragma once

#include <string>
#include <utility>
#include <vector>

#include <polykos/kernels/parallel_reduce.hpp>
#include <polykos/kernels/team_policy.hpp>

namespace pk {
namespace detail {

template <class Functor>
struct ForTeam {
  Functor functor;
  POLYKOS_FUNCTION void operator()(const TeamMember& member, void* /*room*/) const {
    functor(member);
  }
};

/// Leaves each team's value, which the usual tree then joins.
template <class Functor, class Joint>
struct ReduceTeam {
  Functor functor;
  Joint reducer;
  typename Joint::value_type* values;
  Index first_rank;

  POLYKOS_FUNCTION void operator()(const TeamMember& member, void* room) const {
    auto value = reducer.identity();
    Joint::call(functor, member, value);
    join_threads(member, reducer, value, room, values[member.league_rank() - first_rank]);
  }
};

inline Interval ranks_of(const LeaguePlan& plan, Interval rows) {
  return Interval{divide_up(rows.begin, plan.rows_per_team),
                  divide_up(rows.end, plan.rows_per_team)}
      .intersection({0, plan.league_size});
}

template <class Body>
void emit_league(const Launch& launch, const LeaguePlan& plan, const Segment& segment,
                 std::vector<Access> accesses, const Body& body, Index value_bytes = 0) {
  constexpr Index most_far_scratch = Index{256} << 20;
  GroupState& group = launch.group();
  const DeviceId device = segment.queue.device;
  LeaguePart part{plan.league_size, ranks_of(plan, segment.rows),
                  has_real_teams ? plan.team_size : 1, plan.vector_length};
  if (part.ranks.empty()) return;
  for (const int level : {0, 1}) {
    part.scratch_bytes[level] =
        plan.bytes_per_team[level] + plan.bytes_per_thread[level] * part.team_size;
  }
  part.join_bytes = value_bytes * part.team_size;
  part.resident_teams = part.ranks.size();
  // Kokkos's own level-1 scratch moves when it grows, which a recorded step would not survive.
  if (const Index each = LeaguePart::aligned(part.scratch_bytes[1]); has_real_teams && each > 0) {
    const Index wanted = lesser<Index>(8 * group.info(device).sms, most_far_scratch / each);
    part.resident_teams = lesser(part.resident_teams, wanted);
    part.far_scratch =
        group.scratch().partials<std::byte>(device, part.resident_teams * each, accesses);
  }
  const int* stop_flag = group.watch_stop_flag(device, accesses);
  group.emit({segment.queue, launch.label(), std::move(accesses),
              Work([label = launch.label(), part, body, stop_flag](const Space& space) {
                launch_league(space, label, part, body, stop_flag);
              })});
}

template <class Functor>
void emit_for_teams(const Launch& launch, const LeaguePlan& plan, const Functor& functor) {
  for (const DeviceId device : launch.group().local_ids()) {
    for (const Segment& segment : launch.tiled_segments(device, plan.rows_per_team)) {
      emit_league(launch, plan, segment, launch.accesses(segment),
                  ForTeam<Functor>{launch.bind(functor, segment)});
    }
  }
}

/// The policy's plan, with the scratch that the functor itself asks for.
template <class Functor>
LeaguePlan plan_for(const TeamPolicy& policy, const Functor& functor) {
  LeaguePlan plan = Internals::state(policy);
  const auto& inner = Unwrapped<Functor>::of(functor);
  if constexpr (requires { inner.team_shmem_size(1); }) {
    plan.bytes_per_team[0] += static_cast<Index>(inner.team_shmem_size(plan.team_size));
  } else if constexpr (requires { inner.shmem_size(1); }) {
    plan.bytes_per_team[0] += static_cast<Index>(inner.shmem_size(plan.team_size));
  }
  return plan;
}

template <class Functor, class Joint>
void reduce_on(const Launch& launch, const LeaguePlan& plan, const Functor& functor,
               const Joint& reducer, const Results& results) {
  using Value = typename Joint::value_type;
  const Tiling tiling = plan.tiling(launch.tiled_partition().rule());
  const auto run_teams = [&](const Segment& segment, std::vector<Access>& accesses) {
    const Interval ranks = ranks_of(plan, segment.rows);
    const Region stored = launch.group().scratch().workspace(segment.queue.device,
                                                             ranks.size() * Index{sizeof(Value)});
    std::vector<Access> used = launch.accesses(segment);
    const ReduceTeam<Functor, Joint> body{launch.bind(functor, segment),
                                          launch.bind_reducer(reducer, segment.queue.device, used),
                                          access<Value>(stored, Usage::write, used), ranks.begin};
    emit_league(launch, plan, segment, std::move(used), body, sizeof(Value));
    return JoinStored<Joint>{launch.bind_reducer(reducer, segment.queue.device, accesses),
                             access<const Value>(stored, Usage::read, accesses), ranks.begin};
  };
  const auto key = [&] {
    return Joint::is_stateless
               ? results.added_to(plan.added_to(key_of<TeamPolicy, Functor, Joint>()))
               : CallKey{};
  };
  launch.run(key, [&] {
    emit_reduction<1>(launch, launch.label() + " (teams)", tiling,
                      box_of({plan.league_size}, "a league"), reducer, run_teams, results);
  });
}

template <class Functor, class Joint>
void reduce(const std::string& label, const TeamPolicy& policy, const Functor& functor,
            const Joint& reducer, const Results& results) {
  const LeaguePlan plan = plan_for(policy, functor);
  const Launch launch(policy.group(), label, Launch::Kind::split,
                      plan.checked_rows(label, sizeof(typename Joint::value_type)),
                      AnyFunctor(functor), plan.rows_per_team);
  reduce_on(launch, plan, functor, reducer, results);
}

}  // namespace detail

/// Queues `functor(member)` for every team of the league.
template <class Functor>
void parallel_for(const std::string& label, const TeamPolicy& policy, const Functor& functor) {
  using namespace detail;
  if constexpr (is_for_functor<Functor, 0, const TeamMember&>()) {
    const LeaguePlan plan = plan_for(policy, functor);
    const Launch launch(policy.group(), label, Launch::Kind::split, plan.checked_rows(label, 0),
                        AnyFunctor(functor), plan.rows_per_team);
    launch.run([&] { return plan.added_to(key_of<TeamPolicy, Functor>()); },
               [&] { emit_for_teams(launch, plan, functor); });
  }
}

/// Queues `functor(member, values...)` for every team, and joins every thread's values in an order
/// that depends on the policy and the global shape alone. Gives a Scalar for one reducer, and a
/// tuple of them for several.
template <class Functor, detail::IsReducer... Reducer>
auto parallel_reduce(const std::string& label, const TeamPolicy& policy, const Functor& functor,
                     const Reducer&... reducers) {
  return detail::reduce_as_kokkos_does<
      detail::ReduceSignature<Functor, 0, const detail::TeamMember&>>(label, policy, functor,
                                                                      reducers...);
}

}  // namespace pk
