// Prints the iterations, and then x, for a symmetric positive definite Matrix Market file.
#include "conjugate_gradients.hpp"

#include <cstdio>

int main(int argc, char** argv) try {
  const pk::Runtime runtime(argc, argv);
  if (argc != 2) throw pk::UsageError("usage: example_conjugate_gradients MATRIX.mtx");
  const pk::io::CsrMatrix matrix = pk::io::read_matrix_market(argv[1]);
  const ConjugateGradients solver(runtime.devices(), matrix);
  constexpr double rtol = 1e-8;
  const auto [iterations, residual] = solver.solve(rtol, 10 * matrix.rows);
  std::printf("%lld\n", static_cast<long long>(iterations));
  for (const double x : pk::to_vector(solver.solution())) std::printf("%.17g\n", x);
  return residual <= rtol ? 0 : 1;
} catch (const pk::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
