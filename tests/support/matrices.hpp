#pragma once

#include <algorithm>

#include <polykos/io/sparse.hpp>

namespace pk::test {

/// With -1 on both sides of the diagonal.
inline io::CsrMatrix tridiagonal(int rows, double diagonal) {
  io::CsrMatrix matrix{rows, rows, {0}, {}, {}};
  for (int row = 0; row < rows; ++row) {
    for (int column = std::max(row - 1, 0); column < std::min(row + 2, rows); ++column) {
      matrix.indices.push_back(column);
      matrix.data.push_back(column == row ? diagonal : -1);
    }
    matrix.indptr.push_back(std::ssize(matrix.data));
  }
  return matrix;
}

}  // namespace pk::test
