// Heat in a plate with one hot edge: halos, a replayed step, and an HDF5 result.
#include <cstdio>

#include <polykos/io/array_io.hpp>
#include <polykos/polykos.hpp>

using Field = pk::Array<double, 2>;

void relax(const Field& from, const Field& to) {
  pk::exchange_halo(from);
  const auto in = from.read_with_halo();
  const auto out = to.write();
  pk::parallel_for(
      "relax", to.interior(), KOKKOS_LAMBDA(pk::Index i, pk::Index j) {
        out(i, j) = 0.25 * (in(i - 1, j) + in(i + 1, j) + in(i, j - 1) + in(i, j + 1));
      });
}

int main(int argc, char** argv) {
  const pk::Runtime runtime(argc, argv);
  const pk::Group gpus = runtime.devices();
  const Field u(gpus, "u", {33, 33}, pk::Halo{1});
  const auto edge = u.write();
  pk::parallel_for(
      "heat one edge", u.range().slice(0, 1),
      KOKKOS_LAMBDA(pk::Index i, pk::Index j) { edge(i, j) = 100; });
  const Field v = pk::clone(u, "v");

  pk::repeat(gpus, 2000, [&] {
    relax(u, v);
    relax(v, u);
  });

  // By symmetry the centre tends to a quarter of the edge's temperature.
  std::printf("%.17g\n", pk::to_vector(u)[16 * 33 + 16]);
  if (argc > 1) pk::io::write(argv[1], u);
}
