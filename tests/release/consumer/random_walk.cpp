// A random walk on a ring, with walkers that belong to the device that owns their cell.
//
// Row i holds the walkers of cell i. A stride is at most one cell, so a halo of 1 brings a cell all
// that may enter it. The cell takes them in a fixed order, which keeps the bits on any split, and
// the host never needs to know how many have moved.
#include <cmath>
#include <cstdio>

#include <polykos/polykos.hpp>

constexpr pk::Index cells = 61;
constexpr pk::Index places = 64;
constexpr pk::Index walkers = 400;
constexpr pk::Index steps = 60;
constexpr pk::Index seed = 7;

struct Walker {
  pk::Index id = -1;
  /// Counts whole turns of the ring too.
  double x = 0;

  KOKKOS_FUNCTION bool exists() const { return id >= 0; }
  KOKKOS_FUNCTION pk::Index cell() const {
    return pk::wrap(static_cast<pk::Index>(std::floor(x)), cells);
  }
};

using Cells = pk::Array<Walker, 2>;

/// Spreads the walkers evenly over the first cells.
void place(const Cells& home) {
  constexpr pk::Index each = 20;
  const auto out = home.write();
  pk::deep_copy(home, Walker{});
  pk::parallel_for(
      "place", pk::range(home.group(), walkers / each, each),
      KOKKOS_LAMBDA(pk::Index i, pk::Index k) {
        out(i, k) = {i * each + k, static_cast<double>(i) + 0.5};
      });
}

void walk(const Cells& home, const Cells& moved, const pk::Step& step) {
  const auto in = home.read();
  const auto out = moved.write();
  pk::parallel_for(
      "walk", home.range(), KOKKOS_LAMBDA(pk::Index i, pk::Index k) {
        Walker walker = in(i, k);
        // Keyed by the walker, so its path does not depend on where it is stored.
        if (walker.exists()) walker.x += 2 * pk::Random(seed, step(), walker.id).uniform() - 1;
        out(i, k) = walker;
      });
}

/// A cell that is full loses the walkers that do not fit.
void migrate(const Cells& moved, const Cells& home) {
  pk::exchange_halo(moved);
  const auto in = moved.read_with_halo();
  const auto out = home.write();
  pk::parallel_for(
      "migrate", pk::range(home.group(), cells), KOKKOS_LAMBDA(pk::Index i) {
        pk::Index next = 0;
        for (pk::Index from = i - 1; from <= i + 1; ++from) {
          for (pk::Index k = 0; k < places && in(from, k).exists(); ++k) {
            if (in(from, k).cell() == i && next < places) out(i, next++) = in(from, k);
          }
        }
        for (; next < places; ++next) out(i, next) = Walker{};
      });
}

int main(int argc, char** argv) {
  const pk::Runtime runtime(argc, argv);
  const pk::Group gpus = runtime.devices();
  const Cells home(gpus, "home", {cells, places});
  const Cells moved(gpus, "moved", {cells, places}, pk::Halo{1, pk::Ends::periodic});

  place(home);
  pk::repeat(gpus, steps, [&](const pk::Step& step) {
    walk(home, moved, step);
    migrate(moved, home);
  });

  pk::Index found = 0;
  pk::Index slot = 0;
  for (const Walker& walker : pk::to_vector(home)) {
    const long cell = slot++ / places;
    if (!walker.exists()) continue;
    std::printf("%ld %ld %.17g\n", cell, static_cast<long>(walker.id), walker.x);
    ++found;
  }
  if (found == walkers) return 0;
  std::fprintf(stderr, "a cell was full, and walkers were lost; give each cell more places\n");
  return 1;
}
