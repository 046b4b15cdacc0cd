#include <cstdint>

#include <polykos/polykos.hpp>

#include "baselines/kernels/add.hpp"
#include "baselines/kernels/heavy.hpp"
#include "baselines/kernels/sums.hpp"
#include "cases/common/devices.hpp"
#include "harness/expect.hpp"

namespace pk::bench {
namespace {

constexpr Index large = Index{1} << 28;
constexpr int calls = 10;

void add(const Array<std::uint32_t>& left, const Array<std::uint32_t>& right,
         const Array<std::uint32_t>& sum) {
  const auto a = left.read();
  const auto b = right.read();
  const auto c = sum.write();
  parallel_for(
      "add", sum.range(), KOKKOS_LAMBDA(Index i) { c(i) = a(i) + b(i); });
}

template <class Total, class T>
Scalar<Total> sum_of(const Array<T>& values) {
  const auto value = values.read();
  return parallel_reduce(
      "sum", values.range(), KOKKOS_LAMBDA(Index i, Total & sum) { sum += value(i); },
      Sum<Total>{});
}

Comparison for_vs_cuda() {
  const Group group = devices();
  const Array<std::uint32_t> left(group, "a", large);
  const Array<std::uint32_t> right(group, "b", large);
  const Array<std::uint32_t> sum(group, "c", large);
  const auto a = left.write();
  const auto b = right.write();
  parallel_for(
      "fill", sum.range(), KOKKOS_LAMBDA(Index i) {
        a(i) = add_input_a(i);
        b(i) = add_input_b(i);
      });
  const auto rival = make_cuda_add(large);
  return {our_side(group, calls, [=] { add(left, right, sum); }),
          {rival_side("cuda", rival, calls)},
          [=] {
            const std::uint64_t exact = exact_add_checksum(large);
            expect_equal("our checksum", sum_of<std::uint64_t>(sum).value(), exact);
            expect_equal("the rival's checksum", rival->checksum(), exact);
          },
          calls,
          12.0 * large};
}

Array<double> make_ramp(const Group& group) {
  Array<double> values(group, "ramp", large);
  const auto value = values.write();
  parallel_for(
      "fill", values.range(), KOKKOS_LAMBDA(Index i) { value(i) = ramp(i); });
  return values;
}

Comparison reduce_vs_cub() {
  const Array<double> values = make_ramp(devices());
  const auto rival = make_cub_sum(large);
  return {our_side(values.group(), calls, [=] { sum_of<double>(values); }),
          {rival_side("cub", rival, calls)},
          [=] {
            expect_near("our sum", sum_of<double>(values).value(), exact_ramp_sum(large), 0);
            expect_near("CUB's sum", rival->sum(), exact_ramp_sum(large), 0);
          },
          calls,
          8.0 * large};
}

double heavy_sum(const Group& group, Index count) {
  return parallel_reduce(
             "heavy", range(group, count),
             KOKKOS_LAMBDA(Index i, double& sum) { sum += heavy_term(i); }, Sum<double>{})
      .value();
}

Comparison reduce_heavy_vs_kokkos() {
  constexpr Index count = 1 << 16;
  constexpr int many = 100;
  const Group group = devices();
  const auto rival = make_kokkos_heavy_sum(count);
  return {our_side(group, many, [=] { heavy_sum(group, count); }),
          {rival_side("kokkos", rival, many)},
          [=] {
            const double exact = serial_heavy_sum(count);
            expect_near("our sum", heavy_sum(group, count), exact, 1e-12 * exact);
            expect_near("Kokkos's sum", rival->sum(), exact, 1e-12 * exact);
          },
          many};
}

void scan(const Array<double>& from, const Array<double>& to) {
  const auto in = from.read();
  const auto out = to.write();
  parallel_scan(
      "scan", to.range(),
      KOKKOS_LAMBDA(Index i, double& partial, bool is_final) {
        partial += in(i);
        if (is_final) out(i) = partial;
      },
      Sum<double>{});
}

Comparison scan_vs_cub() {
  const Array<double> values = make_ramp(devices());
  const Array<double> sums = zeros_like<double>(values, "sums");
  const auto rival = make_cub_scan(large);
  return {our_side(values.group(), calls, [=] { scan(values, sums); }),
          {rival_side("cub", rival, calls)},
          [=] {
            for (Index i = large - 1; i > 0; i = i / 3) {
              double ours = 0;
              download_rows({&ours, 1}, sums, i);
              expect_near("our prefix sum", ours, exact_ramp_sum(i + 1), 0);
              expect_near("CUB's prefix sum", rival->at(i), exact_ramp_sum(i + 1), 0);
            }
          },
          calls,
          16.0 * large};
}

[[maybe_unused]] const bool registered =
    register_comparison("for_vs_cuda", for_vs_cuda) &&
    register_comparison("reduce_vs_cub", reduce_vs_cub) &&
    register_comparison("reduce_heavy_vs_kokkos", reduce_heavy_vs_kokkos) &&
    register_comparison("scan_vs_cub", scan_vs_cub);

}  // namespace
}  // namespace pk::bench
