#include "patterns.hpp"

#include <utility>

#include "examples/porting/two_ways.hpp"

namespace THIS_WAY {

using Line = run::Field<double*>;
using Plate = run::Field<double**>;
using Plane = Kokkos::MDRangePolicy<Kokkos::Rank<2>>;
using Span = Kokkos::RangePolicy<>;
using Values = std::vector<double>;

KOKKOS_INLINE_FUNCTION double noise(int i, int j = 0) { return (i * 37 + j * 101 + i * j) % 53; }

template <class Grid>
void append(Values& values, const Grid& grid) {
  const auto host = Kokkos::create_mirror_view(grid);
  Kokkos::deep_copy(host, grid);
  values.insert(values.end(), host.data(), host.data() + host.size());
}

template <class... Grid>
Values values_of(const Grid&... grids) {
  Values values;
  (append(values, grids), ...);
  return values;
}

void seed(const Plate& a) {
  run::parallel_for(
      Plane({0, 0}, {a.extent(0), a.extent(1)}),
      KOKKOS_LAMBDA(int i, int j) { a(i, j) = noise(i, j); });
}

Values red_black(int n) {
  const Plate a("a", n, 7 AND_ON_POLYKOS(pk::Halo{1}));
  seed(a);
  for (int sweep = 0; sweep < 4; ++sweep) {
    run::exchange_halo(a);
    run::parallel_for(
        "sweep", Plane({1, 1}, {n - 1, 6}), KOKKOS_LAMBDA(int i, int j) {
          if ((i + j + sweep) % 2 == 0) a(i, j) = a(i - 1, j) + a(i + 1, j) - a(i, j - 1);
        });
  }
  return values_of(a);
}

Values automatic_halos(int n) {
  Plate a("a", n, 5 AND_ON_POLYKOS(pk::AutoHalo{2}));
  Plate b("b", n, 5 AND_ON_POLYKOS(pk::AutoHalo{2}));
  seed(a);
  for (int step = 0; step < 3; ++step) {
    run::parallel_for(
        "shift", Plane({2, 0}, {n - 2, 5}),
        KOKKOS_LAMBDA(int i, int j) { b(i + 1, j) = a(i - 2, j) - a(i + 2, j); });
    std::swap(a, b);
  }
  return values_of(a, b);
}

Values components_apart(int n) {
  const run::Field<double** [3], Kokkos::LayoutLeft> q("q", n, 4 AND_ON_POLYKOS(pk::Halo{1}));
  run::parallel_for(
      "start", Plane({0, 0}, {n, 4}), KOKKOS_LAMBDA(int i, int j) { q(i, j, 0) = noise(i, j); });
  for (int part = 1; part < 3; ++part) {
    run::exchange_halo(q);
    run::parallel_for(
        "derive", Plane({1, 0}, {n - 1, 4}), KOKKOS_LAMBDA(int i, int j) {
          q(i, j, part) = q(i + 1, j, part - 1) - q(i - 1, j, part - 1);
        });
  }
  return values_of(q);
}

Values faces(int n) {
  const Plate a("a", n, 6 AND_ON_POLYKOS(pk::Halo{3}));
  const Line face("face", 6 AND_ON_POLYKOS(pk::Table{}));
  seed(a);
  run::parallel_for(
      "reflect", run::everywhere(12), KOKKOS_LAMBDA(int k) {
        a(k % 2, k / 2) = -a(3 - k % 2, k / 2);
        a(n - 1 - k % 2, k / 2) = 2 * a(n - 4 + k % 2, k / 2);
      });
  run::parallel_for(
      "pack", run::on_row(n / 2, 6), KOKKOS_LAMBDA(int j) { face(j) = a(n / 2, j); });
  run::parallel_for(
      "unpack", run::everywhere(6), KOKKOS_LAMBDA(int j) { a(1, j) += face(j); });
  double flux = 0;
  run::parallel_reduce(
      "flux", run::on_row(n - 1, 6), KOKKOS_LAMBDA(int j, double& sum) { sum += a(n - 1, j); },
      flux);
  Values values = values_of(a, face);
  values.push_back(flux);
  return values;
}

Values periodic_ghost_cells(int n) {
  const Plate a("a", n, 3 AND_ON_POLYKOS(pk::Halo{2, pk::Ends::periodic}));
  seed(a);
  run::exchange_halo(a);
  run::parallel_for(
      "wrap", run::everywhere(3), KOKKOS_LAMBDA(int j) {
        a(0, j) = a(n - 2, j);
        a(n - 1, j) = a(1, j);
      });
  return values_of(a);
}

Values neighbours_by_modulo(int n) {
  const Line a("a", n AND_ON_POLYKOS(pk::Halo{1, pk::Ends::periodic}));
  const Line b("b", n AND_ON_POLYKOS(pk::AutoHalo{1, pk::Ends::periodic}));
  run::parallel_for(
      "start", n, KOKKOS_LAMBDA(int i) { a(i) = noise(i); });
  run::exchange_halo(a);
  run::parallel_for(
      "stream", run::wrapping(n),
      KOKKOS_LAMBDA(int i) { b((i + 1) % n) = 1 + a(i) + 2 * a((i + n - 1) % n); });
  return values_of(b);
}

Values tables_that_kernels_write(int n) {
  const Line a("a", n);
  const Line reversed("reversed", n AND_ON_POLYKOS(pk::Table{}));
  const run::Field<double> found("found");
  double sum = 0;
  run::parallel_reduce(
      "start", n, KOKKOS_LAMBDA(int i, double& own) { own += reversed(i) = i; }, sum);
  run::parallel_for(
      "search", run::spilling(n), KOKKOS_LAMBDA(int i) {
        a(i) = noise(i);
        reversed(n - 1 - i) += a(i);
        if (i == n - 2) found() = sum;
      });
  run::parallel_for(
      "use", n, KOKKOS_LAMBDA(int i) { a(i) += found() + reversed(i); });
  return values_of(a, reversed, found);
}

Values staggered(int n) {
  const Line cells("cells", n AND_ON_POLYKOS(pk::Halo{1}));
  const Line edges("edges", n + 1 AND_ON_POLYKOS(pk::Halo{1}));
  run::parallel_for(
      "both", n + 1, KOKKOS_LAMBDA(int i) {
        edges(i) = noise(i);
        if (i < n) cells[i] = noise(i, 3);
      });
  run::exchange_halo(edges);
  run::parallel_for(
      "cells", n, KOKKOS_LAMBDA(int i) { cells(i) += edges(i + 1) - edges(i); });
  run::exchange_halo(cells);
  run::parallel_for(
      "edges", Span(1, n + 1), KOKKOS_LAMBDA(int i) { edges(i) = cells(i - 1); });
  return values_of(cells, edges);
}

Values coarse_made_first(int n) {
  const Line coarse("coarse", n + 1 AND_ON_POLYKOS(pk::Halo{1}));
  run::parallel_for(
      "start", n + 1, KOKKOS_LAMBDA(int i) { coarse(i) = noise(i); });
  const Line fine("fine", 2 * n + 1 AND_ON_POLYKOS(pk::Halo{2}));
  run::exchange_halo(coarse);
  run::parallel_for(
      "prolong", 2 * n + 1,
      KOKKOS_LAMBDA(int i) { fine(i) = coarse(i / 2) + coarse((i + 1) / 2); });
  run::exchange_halo(fine);
  run::parallel_for(
      "restrict", Span(1, n),
      KOKKOS_LAMBDA(int i) { coarse(i) = fine(2 * i - 1) + 2 * fine(2 * i) + fine(2 * i + 1); });
  run::parallel_for(
      "inject", run::spilling(Span(1, n)), KOKKOS_LAMBDA(int i) {
        fine(2 * i - 1) += coarse(i);
        fine(2 * i) -= coarse(i);
      });
  return values_of(coarse, fine);
}

Values flat(int n) {
  constexpr int nx = 9;
  const Line a("a", nx * n AND_ON_POLYKOS(pk::Flat{nx}, pk::Halo{1}));
  const Line b("b", nx * n AND_ON_POLYKOS(pk::Flat{nx}, pk::Halo{1}));
  const Line totals("totals", n);
  run::parallel_for(
      "start", nx * n, KOKKOS_LAMBDA(int at) { a(at) = noise(at % nx, at / nx); });
  run::exchange_halo(a);
  run::parallel_for(
      "by cell", Plane({1, 1}, {nx - 1, n - 1}), KOKKOS_LAMBDA(int i, int j) {
        b(i + j * nx) = a(i - 1 + (j - 1) * nx) + a(i + 1 + (j + 1) * nx);
      });
  run::parallel_for(
      "by row", n, KOKKOS_LAMBDA(int j) {
        for (int i = 0; i < nx; ++i) totals(j) += b(i + j * nx);
      });
  run::exchange_halo(b);
  double sum = 0;
  run::parallel_reduce(
      "by item", Span(nx, nx * n),
      KOKKOS_LAMBDA(int at, double& own) { own += b(at - nx) * a(at); }, sum);
  Values values = values_of(b, totals);
  values.push_back(sum);
  return values;
}

Values offsets_by_scan(int n) {
  const Line offsets("offsets", n + 1 AND_ON_POLYKOS(pk::Halo{1}));
  const Line table("table", n AND_ON_POLYKOS(pk::Table{}));
  double total = 0;
  run::parallel_scan(
      "offsets", run::spilling(Span(0, n)),
      KOKKOS_LAMBDA(int i, double& partial, bool is_final) {
        partial += noise(i);
        if (is_final) offsets(i + 1) = partial;
      },
      total);
  run::parallel_scan(
      "table", Span(0, n), KOKKOS_LAMBDA(int i, int& partial, bool is_final) {
        if (is_final) table(i) = partial;
        partial += i % 3;
      });
  const Line sums("sums", n);
  run::parallel_for(
      "look up", n, KOKKOS_LAMBDA(int i) { sums(i) = table(n - 1 - i) + total; });
  return values_of(offsets, sums);
}

Values reduction_that_adds(int n) {
  const Line bins("bins", 5 AND_ON_POLYKOS(pk::Table{}));
  const Line near("near", n AND_ON_POLYKOS(pk::Halo{1}));
  using Adding = run::Field<double*, Kokkos::MemoryTraits<Kokkos::Atomic>>;
  const Adding bin = bins;
  const Adding neighbour = near;
  double sum = 0;
  double largest = 0;
  run::parallel_reduce(
      "count", Span(1, n),
      KOKKOS_LAMBDA(int i, double& own_sum, double& own_largest) {
        bin(i % 5) += noise(i);
        neighbour(i - 1) += 1;
        neighbour(i) -= noise(i);
        own_sum += noise(i);
        if (noise(i) > own_largest) own_largest = noise(i);
      },
      sum, Kokkos::Max<double>(largest));
  Values values = values_of(bins, near);
  values.insert(values.end(), {sum, largest});
  return values;
}

/// A class that is its own functor, with work tags, teams, and its own `init` and `join`.
struct Solver {
  struct Start {};
  struct Rows {};
  using Team = Kokkos::TeamPolicy<>::member_type;

  Plate a;
  Line totals;
  run::Field<double> scale;

  KOKKOS_FUNCTION void operator()(Start /*tag*/, int i, int j) const {
    a(i, j) = scale() * noise(i, j);
  }
  KOKKOS_FUNCTION void operator()(Rows /*tag*/, const Team& team) const {
    const auto row = Kokkos::subview(a, team.league_rank(), Kokkos::ALL);
    double sum = 0;
    run::parallel_reduce(
        Kokkos::TeamThreadRange(team, row.extent_int(0)),
        [&](int j, double& own) { own += row(j); }, sum);
    if (team.team_rank() == 0) totals(team.league_rank()) = sum;
  }
};

struct Smallest {
  using value_type = double;
  run::Field<const double*> totals;

  KOKKOS_FUNCTION void operator()(int i, double& least) const { join(least, totals(i)); }
  KOKKOS_FUNCTION void init(double& least) const { least = 1e9; }
  KOKKOS_FUNCTION void join(double& least, const double& other) const {
    if (other < least) least = other;
  }
#if KOKKOS_VERSION < 30700
  KOKKOS_FUNCTION void join(volatile double& least, const volatile double& other) const {
    if (other < least) least = other;
  }
#endif
};

Values class_of_views(int n) {
  const Solver solver{Plate("a", n, 11), Line(Kokkos::view_alloc("totals"), n),
                      run::Field<double>("scale")};
  Kokkos::deep_copy(solver.scale, 3.0);
  run::parallel_for("start", Kokkos::MDRangePolicy<Kokkos::Rank<2>, Solver::Start>({0, 0}, {n, 11}),
                    solver);
  run::parallel_for("rows", Kokkos::TeamPolicy<Solver::Rows>(n, Kokkos::AUTO), solver);
  Kokkos::deep_copy(Kokkos::subview(solver.a, Kokkos::ALL, 2), solver.totals);
  double least = 0;
  run::parallel_reduce(n, Smallest{solver.totals}, least);
  Values values = values_of(solver.a, solver.totals, solver.scale);
  values.push_back(least);
  return values;
}

Patterns patterns() {
  return {{"RedBlackSweeps", red_black},
          {"AutomaticHalos", automatic_halos},
          {"ComponentsApart", components_apart},
          {"Faces", faces},
          {"PeriodicGhostCells", periodic_ghost_cells},
          {"NeighboursByModulo", neighbours_by_modulo},
          {"TablesThatKernelsWrite", tables_that_kernels_write},
          {"StaggeredGrids", staggered},
          {"CoarseGridMadeFirst", coarse_made_first},
          {"FlatArrays", flat},
          {"OffsetsByScan", offsets_by_scan},
          {"ReductionThatAdds", reduction_that_adds},
          {"ClassOfViews", class_of_views}};
}

}  // namespace THIS_WAY
