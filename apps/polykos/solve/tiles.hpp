#pragma once

#include <polykos/solve/team.hpp>

// A large system's phases, each as a kernel over tiles of rows and one that adds the tiles' sums.
// Their order depends on the number of rows alone, so one device and several give the same bits.
namespace pk::solve::detail {

inline constexpr Index tile_rows = 1024;

/// The host looks at the scalars once in so many iterations. Those after a pause change nothing.
inline constexpr int iterations_per_look = 10;

/// How many sums a tile keeps for a phase.
template <class Phase>
int sums_per_tile(const System& system) {
  return has_passes<Phase> ? system.most_passes() : 1;
}

template <class Phase, class Operands = OwnRows>
struct SweepTiles {
  System system;
  Stage stage;
  Sums* tile_sums;
  int sums_per_tile;
  Index first_tile = 0;
  Operands operands{};

  KOKKOS_INLINE_FUNCTION void operator()(const FixedTeam& team) const {
    const State state = *system.state;
    if (state.stage != stage) return;
    const Index tile = first_tile + team.rank();
    const Index begin = tile * tile_rows;
    const Index end = begin + tile_rows < system.rows ? begin + tile_rows : system.rows;
    for (int pass = 0; pass < passes_of<Phase>(state); ++pass) {
      [[maybe_unused]] const Sums own =
          sweep<Phase>(team, system, state, begin, end, pass, operands);
      if constexpr (has_sums<Phase>) {
        const Sums total = add_lanes(team, own);
        if (team.lane() == 0) tile_sums[tile * sums_per_tile + pass] = total;
      }
    }
  }
};

template <class Phase>
struct Conclude {
  System system;
  Stage stage;
  const Sums* tile_sums;
  int sums_per_tile;

  KOKKOS_INLINE_FUNCTION void operator()(const FixedTeam& team) const {
    State state = *system.state;
    if (state.stage != stage) return;
    const Index tiles = divide_up(system.rows, tile_rows);
    const int passes = passes_of<Phase>(state);
    for (int pass = 0; pass < passes; ++pass) {
      Sums own;
      for (Index tile = team.lane(); tile < tiles; tile += FixedTeam::size) {
        const Sums term = tile_sums[tile * sums_per_tile + pass];
        own = {own.first + term.first, own.second + term.second};
      }
      end_pass<Phase>(team, system, state, pass, own);
    }
    if (team.lane() == 0) *system.state = state;
  }
};

template <class Devices, Stage during, class... Phase>
void queue_phases(Devices& devices, Phases<during, Phase...> /*phases*/) {
  (devices.queue(Phase{}, during), ...);
}

template <class Devices>
void queue_iterations(Devices& devices, const System& system) {
  for (int iteration = 0; iteration < iterations_per_look; ++iteration) {
    if (system.method == Method::gmres) {
      queue_phases(devices, Gmres{});
    } else if (system.method == Method::cg) {
      system.is_fused() ? queue_phases(devices, FusedCg{}) : queue_phases(devices, Cg{});
    } else {
      system.is_fused() ? queue_phases(devices, FusedBiCgStab{})
                        : queue_phases(devices, BiCgStab{});
    }
  }
}

/// What follows a pause in the iterations.
template <class Devices>
void queue_check(Devices& devices, const System& system) {
  if (system.method == Method::gmres) queue_phases(devices, GmresUpdate{});
  queue_phases(devices, Check{});
}

}  // namespace pk::solve::detail
