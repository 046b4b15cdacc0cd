// A wave that runs from a fast medium into a slow one, with several steps fused into each kernel.
#include <cmath>
#include <cstdio>

#include <polykos/io/array_io.hpp>
#include <polykos/polykos.hpp>

using Grid = pk::Field<double**>;
using Cells = Kokkos::MDRangePolicy<Kokkos::Rank<2>>;
using Near = pk::Window<double, 2>;

// u'' = c^2 (u_xx + u_yy), to fourth order in space, on cells of width 1.
struct Wave {
  double dt;

  KOKKOS_FUNCTION void operator()(Near u, Near before, Near c, double& next, double& now) const {
    const double near = u(-1, 0) + u(1, 0) + u(0, -1) + u(0, 1);
    const double far = u(-2, 0) + u(2, 0) + u(0, -2) + u(0, 2);
    const double laplacian = 4.0 / 3 * near - 1.0 / 12 * far - 5 * u(0, 0);
    next = 2 * u(0, 0) - before(0, 0) + dt * dt * c(0, 0) * c(0, 0) * laplacian;
    now = u(0, 0);
  }
};

KOKKOS_INLINE_FUNCTION double pulse(double x) { return std::exp(-(x - 25) * (x - 25) / 36); }

int main(int argc, char** argv) {
  const pk::Runtime runtime(argc, argv);
  constexpr int length = 120;
  constexpr int width = 16;
  constexpr double dt = 0.5;
  const Grid u("u", length, width);
  const Grid before("before", length, width);
  const Grid speed("speed", length, width);
  pk::parallel_for(
      "start", Cells({0, 0}, {length, width}), KOKKOS_LAMBDA(int i, int j) {
        u(i, j) = pulse(i);
        before(i, j) = pulse(i + dt);
        speed(i, j) = i <= 55 ? 1.0 : 0.5;
      });

  pk::stencil_steps<2>("wave", {.steps = 140, .ends = {pk::Ends::fixed, pk::Ends::periodic}},
                       Wave{dt}, u, before, pk::read_only(speed));

  // After 30 cells at speed 1 and 20 at speed 0.5, the crest is at 75.
  const auto heights = pk::to_vector(u.array());
  int crest = 0;
  for (int i = 0; i < length; ++i) {
    if (heights[std::size_t{width} * i] > heights[std::size_t{width} * crest]) crest = i;
  }
  std::printf("%d is the crest's row, and %.17g its height\n", crest,
              heights[std::size_t{width} * crest]);
  if (argc > 1) pk::io::write(argv[1], u.array());
}
