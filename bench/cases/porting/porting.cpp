#include <memory>
#include <string>

#include <polykos/polykos.hpp>

#include "baselines/porting/device_cg.hpp"
#include "baselines/porting/histogram.hpp"
#include "cases/common/devices.hpp"
#include "examples/porting/conjugate_gradients.hpp"
#include "harness/expect.hpp"

namespace pk::bench {
namespace {

Comparison histogram_against(const std::string& name,
                             std::shared_ptr<HistogramRival> (*make_rival)(Index)) {
  constexpr Index n = Index{1} << 28;
  constexpr int calls = 4;
  const Group group = devices();
  const Array<double> samples(group, "samples", n);
  const Array<double> weights(group, "weights", n);
  const Replicated<double> bins(group, "bins", histogram_bins);
  const auto new_x = samples.write(), new_w = weights.write();
  parallel_for(
      "fill", samples.range(), KOKKOS_LAMBDA(Index i) {
        new_x(i) = histogram_input(i, 0);
        new_w(i) = histogram_input(i, 1);
      });
  const auto x = samples.read(), w = weights.read();
  const auto count = bins.add();
  const auto kernel = KOKKOS_LAMBDA(Index i) {
    Kokkos::atomic_add(&count(static_cast<int>(x(i) * histogram_bins)), w(i));
  };
  const auto rival = make_rival(n);
  return {
      our_side(group, calls,
               [samples, weights, kernel] { scatter_add("histogram", samples.range(), kernel); }),
      {rival_side(name, rival, calls)},
      [bins, rival] {
        const std::vector<double> ours = to_vector(bins);
        const std::vector<double> theirs = rival->bins();
        for (int bin = 0; bin < histogram_bins; ++bin) {
          expect_near("a bin over the rival's", ours[bin] / theirs[bin], 1, 1e-11);
        }
      },
      calls,
      16.0 * n};
}

Comparison histogram_vs_kokkos() { return histogram_against("kokkos", make_kokkos_histogram); }
Comparison histogram_vs_cuda() { return histogram_against("cuda", make_cuda_histogram); }

/// Seven points, with zero beyond the cube.
io::CsrMatrix poisson(int side) {
  const int n = side * side * side;
  io::CsrMatrix matrix{n, n, {0}, {}, {}};
  const auto add = [&](int column, double value) {
    matrix.indices.push_back(column);
    matrix.data.push_back(value);
  };
  for (int row = 0; row < n; ++row) {
    for (const int stride : {side * side, side, 1}) {
      if (row / stride % side > 0) add(row - stride, -1);
    }
    add(row, 6);
    for (const int stride : {1, side, side * side}) {
      if (row / stride % side < side - 1) add(row + stride, -1);
    }
    matrix.indptr.push_back(std::ssize(matrix.data));
  }
  return matrix;
}

/// The example, from x = 0 to a relative residual of 1e-8.
struct OurCg {
  OurCg(const Group& group, const io::CsrMatrix& matrix)
      : solver(std::make_shared<ConjugateGradients>(group, matrix)) {}

  void solve() const { *outcome = solver->solve(1e-8, 10'000); }
  Side side(std::string name = "polykos") const {
    return {std::move(name), [*this] { solve(); }};
  }

  std::shared_ptr<ConjugateGradients> solver;
  std::shared_ptr<ConjugateGradients::Outcome> outcome =
      std::make_shared<ConjugateGradients::Outcome>();
};

/// A solve takes most of a second, so five are enough.
Comparison by_iteration(const OurCg& ours, Side rival, std::function<void()> check) {
  Comparison comparison{ours.side(),
                        {std::move(rival)},
                        std::move(check),
                        static_cast<double>(ours.outcome->iterations)};
  comparison.warm_up_runs = 1;
  comparison.timed_runs = 5;
  return comparison;
}

Comparison cg_vs_cusparse() {
  const io::CsrMatrix matrix = poisson(256);
  const OurCg ours(devices(), matrix);
  ours.solve();
  const auto rival = make_device_cg(matrix, static_cast<int>(ours.outcome->iterations));
  return by_iteration(ours, rival_side("cusparse", rival, 1), [=] {
    expect_near("our residual", ours.outcome->residual, 0, 1e-8);
    expect_near("cuSPARSE's residual", rival->residual(), ours.outcome->residual, 1e-10);
  });
}

Comparison cg_split() {
  const io::CsrMatrix matrix = poisson(256);
  const OurCg ours(slices(8, 16), matrix);
  const OurCg whole(slices(1, 128), matrix);
  ours.solve();
  return by_iteration(ours, whole.side("one_slice"), [=] {
    expect_near("the residual on 8 slices", ours.outcome->residual, whole.outcome->residual, 0);
  });
}

[[maybe_unused]] const bool registered =
    register_comparison("histogram_vs_kokkos", histogram_vs_kokkos) &&
    register_comparison("histogram_vs_cuda", histogram_vs_cuda) &&
    register_comparison("cg_vs_cusparse", cg_vs_cusparse) &&
    register_comparison("cg_split", cg_split);

}  // namespace
}  // namespace pk::bench
