#include <cmath>

#include <polykos/io/sparse.hpp>

#include "fuzz.hpp"

void pk::fuzz::parse(std::string_view bytes) {
  const io::CsrMatrix matrix = io::read_matrix_market(file_with(bytes));
  require(std::ssize(matrix.indptr) == matrix.rows + 1, "a start for each row");
  require(matrix.indptr.back() == std::ssize(matrix.data), "the rows hold every entry");
  for (const std::int32_t column : matrix.indices) {
    require(column >= 0 && column < matrix.columns, "columns are in range");
  }
  for (const double value : matrix.data) require(std::isfinite(value), "values are finite");
}
