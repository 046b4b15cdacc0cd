#pragma once

#include <polykos/solve/resident.hpp>

namespace pk::solve::detail {

/// One team's solve of a small system. Every lane keeps its own copy of the scalars. They are all
/// alike, so the lanes never part ways.
template <bool is_fused>
class TeamSolve {
 public:
  KOKKOS_INLINE_FUNCTION TeamSolve(const FixedTeam& team, const System& system, int bytes)
      : team_(team), system_(system), state_(*system.state) {
    if constexpr (may_be_resident) {
      is_resident_ = ResidentMatrix::least_bytes(system_) <= bytes;
      if (is_resident_) matrix_ = ResidentMatrix(team_, system_, bytes);
    }
  }

  KOKKOS_INLINE_FUNCTION void solve() {
    run(Begin{});
    while (state_.stage != Stage::finished) {
      run(Check{});
      if (state_.stage == Stage::iterating) iterate();
    }
    run(End{});
    copy(system_[Vector::x], system_.solution);
    if (team_.lane() == 0) *system_.state = state_;
  }

 private:
  static constexpr bool may_be_resident = is_fused && FixedTeam::size > 1;

  KOKKOS_INLINE_FUNCTION void iterate() {
    if constexpr (is_fused) {
      system_.method == Method::cg ? iterate_fused(FusedCg{}) : iterate_fused(FusedBiCgStab{});
    } else if (system_.method == Method::cg) {
      while (state_.stage == Stage::iterating) run(Cg{});
    } else if (system_.method == Method::bicgstab) {
      while (state_.stage == Stage::iterating) run(BiCgStab{});
    } else {
      while (state_.stage == Stage::iterating) run(Gmres{});
      run(GmresUpdate{});
    }
  }

  template <class List>
  KOKKOS_INLINE_FUNCTION void iterate_fused(List phases) {
    if constexpr (may_be_resident) {
      if (is_resident_) state_ = iterate_in_registers(phases, team_, system_, matrix_, state_);
    }
    while (state_.stage == Stage::iterating) run(phases);
  }

  template <Stage stage, class... Phase>
  KOKKOS_INLINE_FUNCTION void run(Phases<stage, Phase...> /*phases*/) {
    ((state_.stage == stage ? run_phase(Phase{}) : void()), ...);
  }

  template <class Phase>
  KOKKOS_INLINE_FUNCTION void run_phase(Phase /*phase*/) {
    sweep_rows<Phase>();
  }

  template <Vector to>
  KOKKOS_INLINE_FUNCTION void run_phase(Multiply<to> /*phase*/) {
    if constexpr (may_be_resident) {
      if (is_resident_) {
        copy(system_[Multiply<to>::operand], matrix_.operand());
        matrix_.multiply(team_, system_);
        return copy(matrix_.product(), system_[to]);
      }
    }
    sweep_rows<Multiply<to>>();
  }

  template <Vector from, Vector to>
  KOKKOS_INLINE_FUNCTION void run_phase(Precondition<from, to> /*phase*/) {
    if (system_.factors == nullptr) return sweep_rows<Precondition<from, to>>();
    substitute_levels<from, to, Side::lower>(team_, system_, 0, system_.factors->lower.levels);
    substitute_levels<from, to, Side::upper>(team_, system_, 0, system_.factors->upper.levels);
  }

  template <class Phase>
  KOKKOS_INLINE_FUNCTION void sweep_rows() {
    const int passes = passes_of<Phase>(state_);
    for (int pass = 0; pass < passes; ++pass) {
      [[maybe_unused]] const Sums own =
          sweep<Phase>(team_, system_, state_, 0, system_.rows, pass, OwnRows{});
      if constexpr (has_sums<Phase>) {
        end_pass<Phase>(team_, system_, state_, pass, own);
      } else {
        FixedTeam::barrier();
      }
    }
  }

  /// Each lane copies its own rows.
  KOKKOS_INLINE_FUNCTION void copy(const double* __restrict__ from, double* __restrict__ to) const {
    for (Index i = team_.lane(); i < system_.rows; i += FixedTeam::size) to[i] = from[i];
  }

  FixedTeam team_;
  /// A copy would take the registers that resident vectors need.
  std::conditional_t<may_be_resident, const System&, const System> system_;
  State state_;
  bool is_resident_ = false;
  ResidentMatrix matrix_;
};

/// The fused methods have a kernel to themselves, so that the others do not cost them registers.
template <bool is_fused>
struct WholeSolve {
  const System* systems;
  /// Each team's resident memory. A system that needs more iterates in the device's memory.
  int bytes = 0;

  KOKKOS_INLINE_FUNCTION void operator()(const FixedTeam& team) const {
    TeamSolve<is_fused>(team, systems[team.rank()], bytes).solve();
  }
};

}  // namespace pk::solve::detail
