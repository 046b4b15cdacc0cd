#include "baselines/heat/wave.hpp"

#include <string>

#include <polykos/polykos.hpp>

#include "baselines/heat/heat.hpp"
#include "cases/common/devices.hpp"
#include "harness/expect.hpp"

namespace pk::bench {

struct WaveRule {
  using Near = Window<double, 2>;

  KOKKOS_FUNCTION void operator()(Near u, Near before, Near speed, double& next,
                                  double& now) const {
    next = wave_next(u(0, 0), u(-1, 0) + u(1, 0) + u(0, -1) + u(0, 1),
                     u(-2, 0) + u(2, 0) + u(0, -2) + u(0, 2), before(0, 0), speed(0, 0));
    now = u(0, 0);
  }
};

namespace {

using WaveGrid = Field<double**>;

Kokkos::MDRangePolicy<Kokkos::Rank<2>> all_of(const WaveGrid& grid) {
  return {{0, 0}, {static_cast<Index>(grid.extent(0)), static_cast<Index>(grid.extent(1))}};
}

void start_wave(const WaveGrid& u, const WaveGrid& before, const WaveGrid& speed) {
  const UseGroup use(u.group());
  pk::parallel_for(
      "start", all_of(u), KOKKOS_LAMBDA(int i, int j) {
        u(i, j) = before(i, j) = wave_start(i, j);
        speed(i, j) = wave_speed(i, j);
      });
}

double checksum_of_wave(const WaveGrid& u) {
  const UseGroup use(u.group());
  double total = 0;
  pk::parallel_reduce(
      "check", all_of(u),
      KOKKOS_LAMBDA(int i, int j, double& sum) { sum += wave_term(i, j, u(i, j)); }, total);
  return total;
}

Comparison wave_vs_kokkos() {
  constexpr Index n = 8192;
  constexpr int steps = 48;
  const Group group = devices();
  const WaveGrid u("u", n, n, group);
  const WaveGrid before("before", n, n, group);
  const WaveGrid speed("speed", n, n, group);
  start_wave(u, before, speed);
  const auto run = [=] {
    stencil_steps<2>("wave", steps, WaveRule{}, u, before, read_only(speed));
  };
  Comparison comparison{our_side(group, 1, run), {}, {}, steps, 32.0 * n * n};
  std::vector<std::shared_ptr<WaveRival>> rivals;
  for (const auto tile : heat_tiles) {
    rivals.push_back(make_kokkos_wave(n, tile));
    const std::string name = "tile_" + std::to_string(tile[0]) + "x" + std::to_string(tile[1]);
    comparison.rivals.push_back(rival_side(name, rivals.back(), steps));
  }
  comparison.check = [=] {
    const double ours = checksum_of_wave(u);
    for (const auto& rival : rivals) expect_near("our checksum", ours, rival->checksum(), 1e-6);
  };
  return comparison;
}

[[maybe_unused]] const bool has_wave = register_comparison("wave_vs_kokkos", wave_vs_kokkos);

}  // namespace
}  // namespace pk::bench
