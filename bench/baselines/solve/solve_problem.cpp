#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <random>
#include <span>
#include <stdexcept>
#include <utility>

#include <polykos/io/hdf5_file.hpp>
#include <polykos/io/sparse.hpp>

#include "baselines/solve/solve.hpp"

namespace pk::bench {
namespace {

using Random = std::mt19937_64;

// The standard distributions differ between libraries.
double uniform(Random& random) { return static_cast<double>(random() >> 11) * 0x1p-53; }

// Row i of a matrix has its entries in the columns i + offset. Zeros are left out.
struct Diagonals {
  std::array<int, 5> offsets;
  std::vector<std::array<double, 5>> rows;
};

// The shift bounds the condition number. Ones is nearly a null vector of these operators, so they
// are also scaled at random, which spreads b over the whole spectrum.
io::CsrMatrix shifted_and_scaled(const Diagonals& diagonals, double shift, Random& random) {
  const Index n = std::ssize(diagonals.rows);
  std::vector<double> scale(n);
  std::ranges::generate(scale, [&] { return 0.5 + uniform(random); });
  io::CsrMatrix matrix;
  matrix.rows = matrix.columns = n;
  for (Index row = 0; row < n; ++row) {
    for (std::size_t k = 0; k < diagonals.offsets.size(); ++k) {
      const double value = diagonals.rows[row][k];
      if (value == 0) continue;
      const Index column = row + diagonals.offsets[k];
      matrix.indices.push_back(static_cast<std::int32_t>(column));
      matrix.data.push_back(value * (scale[row] * scale[column]) * (column == row ? 1 + shift : 1));
    }
    matrix.indptr.push_back(std::ssize(matrix.data));
  }
  return matrix;
}

// A clamped beam whose stiffness varies a thousandfold. Its spectrum is so wide that rounding keeps
// CG going for several times n iterations, which no Laplacian with n = 100 does.
io::CsrMatrix beam(int n, Random& random) {
  constexpr std::array<double, 3> curvature{1, -2, 1};
  Diagonals diagonals{{-2, -1, 0, 1, 2}, std::vector<std::array<double, 5>>(n)};
  for (int first = -2; first < n; ++first) {
    const double stiffness = std::pow(1000, uniform(random));
    const int begin = std::max(0, -first);
    const int end = std::min(3, n - first);
    for (int i = begin; i < end; ++i) {
      for (int j = begin; j < end; ++j) {
        diagonals.rows[first + i][2 + j - i] += stiffness * curvature[i] * curvature[j];
      }
    }
  }
  const double shift = 5e-4 * std::exp(-std::pow(255.0 / n, 1.85));  // fitted for 500 iterations
  return shifted_and_scaled(diagonals, shift, random);
}

// Diffusion on a square, with a random conductivity between each pair of neighbours.
io::CsrMatrix plate(int side, Random& random) {
  const int n = side * side;
  Diagonals diagonals{{-side, -1, 0, 1, side}, std::vector<std::array<double, 5>>(n)};
  const auto join = [&](int cell, int diagonal) {
    const double conductivity = 1 + uniform(random);
    auto& near = diagonals.rows[cell];
    auto& far = diagonals.rows[cell + diagonals.offsets[diagonal]];
    near[diagonal] = far[4 - diagonal] = -conductivity;
    near[2] += conductivity;
    far[2] += conductivity;
  };
  for (int cell = 0; cell < n; ++cell) {
    if ((cell + 1) % side != 0) join(cell, 3);
    if (cell + side < n) join(cell, 4);
  }
  return shifted_and_scaled(diagonals, 5e-4 * (1 + uniform(random)), random);
}

// Diffusion on a mesh of triangles, with conductivities that vary a thousandfold. A node has up to
// eight neighbours, and the numbering is random, so the matrix has no band and no pattern.
io::CsrMatrix mesh(int n, Random& random) {
  std::vector<std::int32_t> number(n);
  std::vector<double> scale(n);
  for (int node = 0; node < n; ++node) {
    number[node] = node;
    std::swap(number[node], number[random() % (node + 1)]);
    scale[node] = 0.5 + uniform(random);
  }
  struct Row {
    std::array<std::pair<std::int32_t, double>, 9> entries;
    int size = 1;
  };
  std::vector<Row> rows(n);
  const auto join = [&](int a, int b) {
    if (std::max(a, b) >= n) return;
    const double conductivity = std::pow(1000, uniform(random));
    for (const auto& [from, to] : {std::pair{a, b}, std::pair{b, a}}) {
      Row& row = rows[number[from]];
      row.entries[row.size++] = {number[to], -conductivity};
      row.entries[0].second += conductivity;
    }
  };
  const int side = static_cast<int>(std::sqrt(n));
  for (int node = 0; node < n; ++node) {
    join(node, node + side);
    if ((node + 1) % side == 0) continue;
    join(node, node + 1);
    random() % 2 == 0 ? join(node, node + side + 1) : join(node + 1, node + side);
  }
  constexpr double shift = 1e-6;
  io::CsrMatrix matrix{n, n, {0}, {}, {}};
  for (int i = 0; i < n; ++i) {
    const auto entries = std::span(rows[i].entries).first(rows[i].size);
    entries[0] = {i, entries[0].second * (1 + shift)};
    std::ranges::sort(entries);
    for (const auto& [column, value] : entries) {
      matrix.indices.push_back(column);
      matrix.data.push_back(value * (scale[i] * scale[column]));
    }
    matrix.indptr.push_back(std::ssize(matrix.data));
  }
  return matrix;
}

io::CsrMatrix small_system(int number, Random& random) {
  const int n = 100 + static_cast<int>(random() % 3901);
  return number % 2 == 0 ? beam(n, random) : mesh(n, random);
}

template <class Make>
Matrices make_systems(int first, int count, const Make& make) {
  Matrices matrices(count);
  on_all_cores(matrices.size(), [&](std::size_t k) {
    const int number = first + static_cast<int>(k);
    Random random(number + 1);
    matrices[k] = std::make_shared<io::CsrMatrix>(make(number, random));
  });
  return matrices;
}

template <class Make>
void write_systems(const std::filesystem::path& file, int count, const Make& make) {
  constexpr int at_once = 16;
  io::Writer writer(file, io::Writer::Mode::replace);
  for (int next = 0; next < count;) {
    for (const auto& matrix : make_systems(next, std::min(at_once, count - next), make)) {
      io::write_csr(writer, fmt::format("system_{:05}", next++), *matrix);
    }
  }
  writer.commit();
}

double residual(const io::CsrMatrix& matrix, const std::vector<double>& x) {
  if (std::ssize(x) != matrix.columns) {
    throw std::runtime_error(
        fmt::format("a solution has {} values, not {}", x.size(), matrix.columns));
  }
  double b_squared = 0;
  double r_squared = 0;
  for (Index row = 0; row < matrix.rows; ++row) {
    double b = 0;
    double product = 0;
    for (Index entry = matrix.indptr[row]; entry < matrix.indptr[row + 1]; ++entry) {
      b += matrix.data[entry];
      product += matrix.data[entry] * x[matrix.indices[entry]];
    }
    b_squared += b * b;
    r_squared += (b - product) * (b - product);
  }
  const double relative = std::sqrt(r_squared / b_squared);
  return std::isnan(relative) ? std::numeric_limits<double>::infinity() : relative;
}

}  // namespace

Matrices small_systems(int count) { return make_systems(0, count, small_system); }

void write_small_systems(const std::filesystem::path& file, int count) {
  write_systems(file, count, small_system);
}

void write_large_systems(const std::filesystem::path& file, int count, int side) {
  write_systems(file, count, [&](int /*number*/, Random& random) { return plate(side, random); });
}

double worst_residual(const Matrices& matrices, const Solutions& solutions) {
  double worst = 0;
  for (std::size_t i = 0; i < matrices.size(); ++i) {
    worst = std::max(worst, residual(*matrices[i], solutions.at(i)));
  }
  return worst;
}

double worst_residual(const std::filesystem::path& input, const std::filesystem::path& output) {
  const io::CsrFile systems(input.native());
  const io::Hdf5File solutions(output);
  std::vector<double> residuals(systems.names().size());
  on_all_cores(residuals.size(), [&](std::size_t k) {
    const std::string& name = systems.names()[k];
    residuals[k] =
        residual(systems.read(name), solutions.open("/" + name + "/x").read_all<double>());
  });
  return std::ranges::max(residuals);
}

}  // namespace pk::bench
