#include <vector>

#include <polykos/solve/kernels.hpp>
#include <polykos/solve/team.hpp>

namespace pk::solve::detail {

/// Every lane keeps its own copy of the scalars. They are all alike, so the lanes never part ways.
/// The fused methods have a kernel to themselves, so that the others do not cost them registers.
template <bool is_fused>
struct WholeSolve {
  const System* systems;

  KOKKOS_INLINE_FUNCTION void operator()(const FixedTeam& team) const {
    const System system = systems[team.rank()];
    State state = *system.state;
    run(Begin{}, team, system, state);
    while (state.stage != Stage::finished) {
      run(Check{}, team, system, state);
      iterate(team, system, state);
    }
    run(End{}, team, system, state);
    if (team.lane() == 0) *system.state = state;
  }

  KOKKOS_INLINE_FUNCTION static void iterate(const FixedTeam& team, const System& system,
                                             State& state) {
    if constexpr (is_fused) {
      if (system.method == Method::cg) {
        while (state.stage == Stage::iterating) run(FusedCg{}, team, system, state);
      } else {
        while (state.stage == Stage::iterating) run(FusedBiCgStab{}, team, system, state);
      }
    } else if (system.method == Method::cg) {
      while (state.stage == Stage::iterating) run(Cg{}, team, system, state);
    } else if (system.method == Method::bicgstab) {
      while (state.stage == Stage::iterating) run(BiCgStab{}, team, system, state);
    } else {
      while (state.stage == Stage::iterating) run(Gmres{}, team, system, state);
      run(GmresUpdate{}, team, system, state);
    }
  }

  template <Stage stage, class... Phase>
  KOKKOS_INLINE_FUNCTION static void run(Phases<stage, Phase...> /*phases*/, const FixedTeam& team,
                                         const System& system, State& state) {
    ((state.stage == stage ? run_phase(Phase{}, team, system, state) : void()), ...);
  }

  template <class Phase>
  KOKKOS_INLINE_FUNCTION static void run_phase(Phase /*phase*/, const FixedTeam& team,
                                               const System& system, State& state) {
    const int passes = passes_of<Phase>(state);
    for (int pass = 0; pass < passes; ++pass) {
      [[maybe_unused]] const Sums own =
          sweep<Phase>(team, system, state, 0, system.rows, pass, OwnRows{});
      if constexpr (has_sums<Phase>) {
        end_pass<Phase>(team, system, state, pass, own);
      } else {
        FixedTeam::barrier();
      }
    }
  }

  template <Vector from, Vector to>
  KOKKOS_INLINE_FUNCTION static void run_phase(Precondition<from, to> /*phase*/,
                                               const FixedTeam& team, const System& system,
                                               State& state) {
    if (system.factors == nullptr) {
      sweep<Precondition<from, to>>(team, system, state, 0, system.rows, 0, OwnRows{});
      FixedTeam::barrier();
    } else {
      substitute_levels<from, to, Side::lower>(team, system, 0, system.factors->lower.levels);
      substitute_levels<from, to, Side::upper>(team, system, 0, system.factors->upper.levels);
    }
  }
};

void solve_by_teams(Worker& worker, std::span<const System> systems) {
  std::vector<System> fused;
  std::vector<System> others;
  for (const System& system : systems) (system.is_fused() ? fused : others).push_back(system);
  if (!fused.empty()) {
    launch_teams(worker, "solve small systems", std::ssize(fused),
                 WholeSolve<true>{worker.upload(fused)});
  }
  if (!others.empty()) {
    launch_teams(worker, "solve small systems", std::ssize(others),
                 WholeSolve<false>{worker.upload(others)});
  }
}

}  // namespace pk::solve::detail
