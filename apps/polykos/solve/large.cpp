#include <limits>
#include <optional>

#include <polykos/solve/kernels.hpp>
#include <polykos/solve/tiles.hpp>

#ifdef KOKKOS_ENABLE_CUDA
#include <polykos/solve/cusparse_product.hpp>
#endif

namespace pk::solve::detail {

/// One team substitutes in a run of narrow levels.
template <Vector from, Vector to, Side side>
struct SubstituteLevels {
  System system;
  Stage stage;
  Index first;
  Index last;

  KOKKOS_INLINE_FUNCTION void operator()(const FixedTeam& team) const {
    if (system.state->stage != stage) return;
    substitute_levels<from, to, side>(team, system, first, last);
  }
};

/// The whole device substitutes in one wide level.
template <Vector from, Vector to, Side side>
struct SubstituteSteps {
  System system;
  Stage stage;
  Index begin;
  Index end;

  KOKKOS_INLINE_FUNCTION void operator()(const FixedTeam& team) const {
    const Index position = begin + team.rank() * FixedTeam::size + team.lane();
    if (system.state->stage != stage || position >= end) return;
    substitute<side>(*system.factors, position, system[from], system[to]);
  }
};

namespace {

class DeviceSolver {
 public:
  DeviceSolver(Worker& worker, const Plan& plan, const System& system)
      : worker_(worker),
        plan_(plan),
        tiles_(divide_up(system.rows, tile_rows)),
        tile_sums_(worker.allocate<Sums>(tiles_ * system.most_passes())) {
#ifdef KOKKOS_ENABLE_CUDA
    if (plan.may_use_cusparse && system.entries <= std::numeric_limits<std::int32_t>::max()) {
      product_.emplace(worker, system);
    }
#endif
  }

  void solve(const System& system) {
    system_ = system;
    queue_phases(*this, Begin{});
    for (queue_phases(*this, Check{}); stage() == Stage::iterating; queue_check(*this, system_)) {
      worker_.repeat_until([&] { queue_iterations(*this, system_); },
                           [&] { return stage() != Stage::iterating; });
    }
    queue_phases(*this, End{});
  }

  template <class Phase>
  void queue(Phase /*phase*/, Stage during) {
    queue_tiles<Phase>(during);
  }

  template <Vector from, Vector to>
  void queue(Precondition<from, to> /*phase*/, Stage during) {
    if (!plan_.factors) return queue_tiles<Precondition<from, to>>(during);
    queue_levels<from, to, Side::lower>(plan_.factors->lower.level_starts, during);
    queue_levels<from, to, Side::upper>(plan_.factors->upper.level_starts, during);
  }

#ifdef KOKKOS_ENABLE_CUDA
  template <Vector to>
  void queue(Multiply<to> /*phase*/, Stage during) {
    product_ ? product_->multiply(to) : queue_tiles<Multiply<to>>(during);
  }
#endif

 private:
  Stage stage() { return worker_.read(system_.state).stage; }

  template <class Phase>
  void queue_tiles(Stage during) {
    const int width = sums_per_tile<Phase>(system_);
    launch_teams(worker_, "solve rows", tiles_,
                 SweepTiles<Phase>{system_, during, tile_sums_, width});
    if constexpr (has_sums<Phase>) {
      launch_teams(worker_, "solve scalars", 1,
                   Conclude<Phase>{system_, during, tile_sums_, width});
    }
  }

  template <Vector from, Vector to, Side side>
  void queue_levels(const std::vector<Index>& starts, Stage during) {
    const Index levels = std::ssize(starts) - 1;
    const auto steps_in = [&](Index level) { return starts[level + 1] - starts[level]; };
    for (Index first = 0, last = 0; first < levels; first = last) {
      while (last < levels && steps_in(last) <= tile_rows) ++last;
      if (last > first) {
        launch_teams(worker_, "solve levels", 1,
                     SubstituteLevels<from, to, side>{system_, during, first, last});
      } else {
        launch_teams(
            worker_, "solve level", divide_up(steps_in(first), FixedTeam::size),
            SubstituteSteps<from, to, side>{system_, during, starts[first], starts[++last]});
      }
    }
  }

  Worker& worker_;
  const Plan& plan_;
  System system_;
  Index tiles_;
  Sums* tile_sums_;
#ifdef KOKKOS_ENABLE_CUDA
  std::optional<CusparseProduct> product_;
#endif
};

}  // namespace

void solve_by_device(Worker& worker, const Plan& plan, std::span<const System> systems,
                     const std::function<void(const System&)>& finished) {
  DeviceSolver solver(worker, plan, systems.front());
  for (const System& system : systems) {
    solver.solve(system);
    finished(system);
  }
}

}  // namespace pk::solve::detail
