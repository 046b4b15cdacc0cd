#include <limits>
#include <optional>

#include <polykos/solve/kernels.hpp>
#include <polykos/solve/team.hpp>

#ifdef KOKKOS_ENABLE_CUDA
#include <polykos/solve/cusparse_product.hpp>
#endif

namespace pk::solve::detail {

/// Sums are added tile by tile, so their order depends on the number of rows alone.
constexpr Index tile_rows = 1024;

template <class Phase>
struct SweepTiles {
  System system;
  Stage stage;
  Sums* tile_sums;

  KOKKOS_INLINE_FUNCTION void operator()(const FixedTeam& team) const {
    const State state = *system.state;
    if (state.stage != stage) return;
    const Index begin = team.rank() * tile_rows;
    const Index end = begin + tile_rows < system.rows ? begin + tile_rows : system.rows;
    [[maybe_unused]] const Sums own = sweep<Phase>(team, system, state, begin, end);
    if constexpr (has_sums<Phase>) {
      const Sums total = add_lanes(team, own);
      if (team.lane() == 0) tile_sums[team.rank()] = total;
    }
  }
};

template <class Phase>
struct Conclude {
  System system;
  Stage stage;
  const Sums* tile_sums;
  Index tiles;

  KOKKOS_INLINE_FUNCTION void operator()(const FixedTeam& team) const {
    State state = *system.state;
    if (state.stage != stage) return;
    Sums own;
    for (Index tile = team.lane(); tile < tiles; tile += FixedTeam::size) {
      own = {own.first + tile_sums[tile].first, own.second + tile_sums[tile].second};
    }
    Phase::conclude(system, state, add_lanes(team, own));
    if (team.lane() == 0) *system.state = state;
  }
};

namespace {

/// The host looks at the scalars once in so many iterations. Those after a pause change nothing.
constexpr int iterations_per_replay = 10;

class DeviceSolver {
 public:
  DeviceSolver(Worker& worker, const System& system)
      : worker_(worker),
        system_(system),
        tiles_(divide_up(system.rows, tile_rows)),
        tile_sums_(worker.allocate<Sums>(tiles_)) {
#ifdef KOKKOS_ENABLE_CUDA
    if (system.entries <= std::numeric_limits<std::int32_t>::max()) {
      product_.emplace(worker, system);
    }
#endif
  }

  void solve() {
    queue(Begin{});
    for (queue(Check{}); stage() == Stage::iterating; queue(Check{})) {
      worker_.repeat_until([&] { queue_iterations(); },
                           [&] { return stage() != Stage::iterating; });
    }
    queue(End{});
  }

 private:
  Stage stage() { return worker_.read(system_.state).stage; }

  void queue_iterations() {
    for (int iteration = 0; iteration < iterations_per_replay; ++iteration) {
      system_.method == Method::cg ? queue(Cg{}) : queue(BiCgStab{});
    }
  }

  template <Stage during, class... Phase>
  void queue(Phases<during, Phase...> /*phases*/) {
    (queue_phase(Phase{}, during), ...);
  }

  template <class Phase>
  void queue_phase(Phase /*phase*/, Stage during) {
    launch_teams(worker_, "solve rows", tiles_, SweepTiles<Phase>{system_, during, tile_sums_});
    if constexpr (has_sums<Phase>) {
      launch_teams(worker_, "solve scalars", 1,
                   Conclude<Phase>{system_, during, tile_sums_, tiles_});
    }
  }

#ifdef KOKKOS_ENABLE_CUDA
  template <Vector to>
  void queue_phase(Multiply<to> phase, Stage during) {
    if (product_) return product_->multiply(to);
    launch_teams(worker_, "solve rows", tiles_,
                 SweepTiles<decltype(phase)>{system_, during, tile_sums_});
  }

  std::optional<CusparseProduct> product_;
#endif

  Worker& worker_;
  System system_;
  Index tiles_;
  Sums* tile_sums_;
};

}  // namespace

void solve_by_device(Worker& worker, const System& system) { DeviceSolver(worker, system).solve(); }

}  // namespace pk::solve::detail
