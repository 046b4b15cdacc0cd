// Runs under `mpirun -np 2`.
#include <numeric>
#include <stdexcept>

#include <polykos/polykos.hpp>

#include "baselines/ranks/mpi_halo.hpp"
#include "cases/common/devices.hpp"
#include "harness/expect.hpp"

namespace pk::bench {
namespace {

/// Each element holds its own position.
Index wrong_neighbours(const Array<double, 2>& field) {
  const auto u = field.read_with_halo();
  return parallel_reduce(
             "check", field.range(),
             KOKKOS_LAMBDA(Index i, Index j, Index & wrong) {
               for (Index row = i - 1; row <= i + 1; ++row) {
                 wrong += u(row, j) != static_cast<double>(wrap(row, u.extent()) * u.extent(1) + j);
               }
             },
             Sum<Index>{})
      .value();
}

Comparison mpi_halo_vs_plain() {
  constexpr Index rows = 64;
  constexpr int columns = 8192;
  constexpr int calls = 2000;
  const Group group = devices();
  if (group.ranks().size() < 2) throw std::runtime_error("it needs at least two ranks");
  const Array<double, 2> field(group, "u", {rows, columns}, Halo{1, Ends::periodic});
  std::vector<double> values(field.size());
  std::iota(values.begin(), values.end(), 0);
  deep_copy(field, values);
  const Rows own = field.rows_on(group.local_devices().front());
  const auto rival = make_sendrecv_halo(
      {values.begin() + own.begin * columns, values.begin() + own.end * columns}, columns);
  const auto exchange = [field] { exchange_halo(field); };
  Side one_by_one = only_reported(our_side(group, calls, exchange));
  one_by_one.name = "outside_repeat";
  return {our_side(group, 1, [=] { repeat(group, calls, exchange); }),
          {rival_side("sendrecv", rival, calls), one_by_one},
          [=] {
            expect_equal("our wrong neighbours", wrong_neighbours(field), 0);
            Index position = (own.begin - 1) * columns;
            for (const double value : rival->rows_with_halos()) {
              expect_near("the rival's value", value, values[wrap(position++, field.size())], 0);
            }
          },
          calls};
}

[[maybe_unused]] const bool registered =
    register_comparison("mpi_halo_vs_plain", mpi_halo_vs_plain);

}  // namespace
}  // namespace pk::bench
