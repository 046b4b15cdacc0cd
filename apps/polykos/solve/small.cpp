#include <polykos/solve/kernels.hpp>
#include <polykos/solve/team.hpp>

namespace pk::solve::detail {

/// Every lane keeps its own copy of the scalars. They are all alike, so the lanes never part ways.
struct WholeSolve {
  const System* systems;

  KOKKOS_INLINE_FUNCTION void operator()(const FixedTeam& team) const {
    const System system = systems[team.rank()];
    State state = *system.state;
    run(Begin{}, team, system, state);
    while (state.stage != Stage::finished) {
      run(Check{}, team, system, state);
      if (system.method == Method::cg) {
        while (state.stage == Stage::iterating) run(Cg{}, team, system, state);
      } else {
        while (state.stage == Stage::iterating) run(BiCgStab{}, team, system, state);
      }
    }
    run(End{}, team, system, state);
    if (team.lane() == 0) *system.state = state;
  }

  template <Stage stage, class... Phase>
  KOKKOS_INLINE_FUNCTION static void run(Phases<stage, Phase...> /*phases*/, const FixedTeam& team,
                                         const System& system, State& state) {
    (run_phase<Phase>(stage, team, system, state), ...);
  }

  template <class Phase>
  KOKKOS_INLINE_FUNCTION static void run_phase(Stage stage, const FixedTeam& team,
                                               const System& system, State& state) {
    if (state.stage != stage) return;
    [[maybe_unused]] const Sums own = sweep<Phase>(team, system, state, 0, system.rows);
    if constexpr (has_sums<Phase>) {
      Phase::conclude(system, state, add_lanes(team, own));
    } else {
      FixedTeam::barrier();
    }
  }
};

void solve_by_teams(Worker& worker, std::span<const System> systems) {
  launch_teams(worker, "solve small systems", std::ssize(systems),
               WholeSolve{worker.upload(systems)});
}

}  // namespace pk::solve::detail
