#include <array>
#include <cmath>
#include <iterator>
#include <sstream>

#include <polykos/io/sparse.hpp>

#include "workloads/program.hpp"

namespace pk::test {
namespace {

using testing::DoubleNear;
using testing::Pointwise;

/// The numbers that an example prints, which must be the same text on every device count.
std::vector<double> printed_by(const std::string& example, const Words& arguments = {}) {
  const Outcome alone = run_program("example_" + example, arguments + Words{"--devices", "1"});
  EXPECT_EQ(alone.status, 0) << alone.err;
  for (const char* count : {"2", "3", "8"}) {
    const Outcome split = run_program("example_" + example, arguments + Words{"--devices", count});
    EXPECT_TRUE(split.out == alone.out) << "on " << count << " devices: " << split.err;
  }
  std::istringstream text(alone.out);
  return {std::istream_iterator<double>(text), {}};
}

TEST(PortedExamples, Histogram) {
  std::array<long double, 16> expected{};
  for (Index i = 0; i < 100'000; ++i) {
    expected[i * i % 1009 * 16 / 1009] += 1.0 / static_cast<double>(i + 1);
  }
  EXPECT_THAT(printed_by("histogram"),
              Pointwise(DoubleNear(1e-15), std::vector<double>(expected.begin(), expected.end())));
}

TEST(PortedExamples, KMeans) {
  std::vector<double> centres{0.1, 0.1, 0.9, 0.2, 0.5, 0.8, 0.2, 0.6, 0.7, 0.5};
  for (int round = 0; round < 10; ++round) {
    std::array<std::array<double, 3>, 5> sums{};
    for (Index i = 0; i < 3000; ++i) {
      const double x = static_cast<double>(i * i * 17 % 1009) / 1009;
      const double y = static_cast<double>(i * i * i % 1009) / 1009;
      const auto distance = [&](int k) {
        return std::hypot(x - centres[2 * k], y - centres[2 * k + 1]);
      };
      int nearest = 0;
      for (int k = 1; k < 5; ++k) nearest = distance(k) < distance(nearest) ? k : nearest;
      sums[nearest] = {sums[nearest][0] + x, sums[nearest][1] + y, sums[nearest][2] + 1};
    }
    for (int j = 0; j < 10; ++j) centres[j] = sums[j / 2][j % 2] / sums[j / 2][2];
  }
  EXPECT_THAT(printed_by("kmeans"), Pointwise(DoubleNear(1e-13), centres));
}

TEST(PortedExamples, SimulationClass) {
  constexpr int count = 1003;
  std::vector<double> x(count);
  std::vector<double> v(count);
  for (int i = 0; i < count; ++i) x[i] = (i % 10) / 10.0;
  for (int step = 0; step < 100; ++step) {
    for (int i = 0; i < count; ++i) {
      const double stretch = x[(i + 1) % count] - x[i];
      const double impulse = 0.05 * (stretch + std::pow(stretch, 3) / 4);
      v[i] += impulse;
      v[(i + 1) % count] -= impulse;
    }
    for (int i = 0; i < count; ++i) x[i] += 0.05 * v[i];
  }
  double energy = 0;
  for (const double velocity : v) energy += velocity * velocity / 2;
  EXPECT_THAT(printed_by("simulation_class"), testing::ElementsAre(DoubleNear(energy, 1e-10)));
}

void expect_solved(const std::string& file, double iterations) {
  const io::CsrMatrix a = io::read_matrix_market(file);
  const std::vector<double> printed = printed_by("conjugate_gradients", {file});
  ASSERT_EQ(std::ssize(printed), a.rows + 1);
  EXPECT_NEAR(printed[0], iterations, 0.02 * iterations);
  double rr = 0;
  double bb = 0;
  for (Index i = 0; i < a.rows; ++i) {
    double b = 0;
    double ax = 0;
    for (Index k = a.indptr[i]; k < a.indptr[i + 1]; ++k) {
      b += a.data[k];
      ax += a.data[k] * printed[1 + a.indices[k]];
    }
    rr += (b - ax) * (b - ax);
    bb += b * b;
  }
  EXPECT_LT(std::sqrt(rr / bb), 1.01e-8);
}

TEST(PortedExamples, ConjugateGradientsOnAPowerNetwork) {
  REQUIRE_DATA(file, "matrices/1138_bus.mtx");
  expect_solved(file, 936);
}

TEST(PortedExamples, ConjugateGradientsOnAnAnisotropicProblem) {
  REQUIRE_DATA(file, "matrices/ani4.mtx");
  expect_solved(file, 340);
}

}  // namespace
}  // namespace pk::test
