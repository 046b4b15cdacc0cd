#pragma once

#include <cstdint>
#include <vector>

#include <polykos/io/sparse.hpp>

// The preconditioners that the host prepares, each from a square matrix. Each throws Unsuitable if
// it does not exist.
namespace pk::solve::detail {

/// The host's copy of a Triangle.
struct StoredTriangle {
  std::vector<Index> indptr{0};
  std::vector<std::int32_t> indices;
  std::vector<double> data;
  std::vector<std::int32_t> steps_by_level;
  std::vector<Index> level_starts;
};

/// The host's copy of Factors.
struct StoredFactors {
  StoredTriangle lower;
  StoredTriangle upper;
  std::vector<std::int32_t> rows;
  std::vector<std::int32_t> columns;
  std::vector<double> pivots;
};

/// The inverses of the diagonal blocks, as System::inverse_blocks has them.
std::vector<double> inverse_blocks(const io::CsrMatrix& matrix, int block_rows);

/// ILU(0): elimination in the given order, which keeps only the entries that the matrix stores.
StoredFactors incomplete_lu(const io::CsrMatrix& matrix);

/// Elimination with pivoting, which keeps everything. It also throws if that grows too large.
StoredFactors complete_lu(const io::CsrMatrix& matrix);

}  // namespace pk::solve::detail
