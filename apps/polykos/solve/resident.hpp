#pragma once

#include <type_traits>

#include <polykos/solve/resident_matrix.hpp>
#include <polykos/solve/team.hpp>

namespace pk::solve::detail {

/// Runs a fused method's iterations without the device's memory. Each lane has its rows of every
/// vector in registers, up to `depth` of them, and only a product passes through shared memory. The
/// phases, and the order of every sum, are those of a team that is not resident.
template <int depth>
class ResidentIterations {
 public:
  /// From one check to the next, which needs only x.
  template <class... Phase>
  POLYKOS_FUNCTION static State run(Phases<Stage::iterating, Phase...> /*phases*/, FixedTeam team,
                                    const System& system, ResidentMatrix matrix, State state) {
    double values[vectors * depth] = {};
    const ResidentIterations lane(team, system, matrix, values);
    lane.fetch<Vector::x, Vector::inverse_diagonal, Vector::r, Vector::z>();
    if constexpr ((std::is_same_v<Phase, BiTurn> || ...)) lane.fetch<Vector::p, Vector::shadow>();
    while (((lane.run_phase(Phase{}, state), state.stage == Stage::iterating) && ...)) {
    }
    lane.store(Vector::x, system[Vector::x]);
    FixedTeam::barrier();
    return state;
  }

 private:
  static constexpr int vectors = static_cast<int>(Vector::shadow) + 1;

  POLYKOS_FUNCTION ResidentIterations(const FixedTeam& team, const System& system,
                                      const ResidentMatrix& matrix, double* values)
      : team_(team),
        system_(system),
        matrix_(matrix),
        rows_left_(static_cast<int>(system.rows) - team.lane()) {
    own_.vectors = values;
    own_.stride = depth;
  }

  POLYKOS_FUNCTION bool has_row(int k) const { return k * FixedTeam::size < rows_left_; }

  POLYKOS_FUNCTION void load(Vector vector, const double* from) const {
    POLYKOS_UNROLL()
    for (int k = 0; k < depth; ++k) {
      own_[vector][k] = has_row(k) ? (from + team_.lane())[k * FixedTeam::size] : 0;
    }
  }
  POLYKOS_FUNCTION void store(Vector vector, double* to) const {
    POLYKOS_UNROLL()
    for (int k = 0; k < depth; ++k) {
      if (has_row(k)) (to + team_.lane())[k * FixedTeam::size] = own_[vector][k];
    }
  }
  template <Vector... vector>
  POLYKOS_FUNCTION void fetch() const {
    (load(vector, system_[vector]), ...);
  }

  // A row that does not exist adds to no sum, and its values go nowhere.
  template <class Phase>
  POLYKOS_FUNCTION void run_phase(Phase /*phase*/, State& state) const {
    Sums sums;
    POLYKOS_UNROLL()
    for (int k = 0; k < depth; ++k) {
      if (has_row(k)) Phase::row(own_, state, k, sums);
    }
    if constexpr (has_sums<Phase>) end_pass<Phase>(team_, own_, state, 0, sums);
  }

  template <Vector to>
  POLYKOS_FUNCTION void run_phase(Multiply<to> /*phase*/, State& /*state*/) const {
    store(Multiply<to>::operand, matrix_.operand());
    matrix_.multiply(team_, system_);
    load(to, matrix_.product());
  }

  FixedTeam team_;
  const System& system_;
  ResidentMatrix matrix_;
  int rows_left_;
  /// This lane's rows, as a system of their own.
  System own_;
};

/// Returns the state as it was if the vectors would far exceed the registers.
template <class List>
POLYKOS_FUNCTION State iterate_in_registers(List phases, const FixedTeam& team,
                                            const System& system, const ResidentMatrix& matrix,
                                            const State& state) {
  const Index depth = divide_up(system.rows, FixedTeam::size);
  if (depth <= 2) return ResidentIterations<2>::run(phases, team, system, matrix, state);
  if (depth <= 8) return ResidentIterations<8>::run(phases, team, system, matrix, state);
  if (depth <= 16) return ResidentIterations<16>::run(phases, team, system, matrix, state);
  if constexpr (std::is_same_v<List, FusedCg>) {
    if (depth <= 32) return ResidentIterations<32>::run(phases, team, system, matrix, state);
  }
  return state;
}

}  // namespace pk::solve::detail
