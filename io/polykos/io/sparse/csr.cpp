#include <polykos/io/sparse/csr.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <utility>

#include <polykos/support/error.hpp>

namespace pk::io::detail {
namespace {

void check_structure(const CsrMatrix& matrix, std::string_view name) {
  const auto refuse = [&](const std::string& problem) {
    throw InputError(fmt::format("{} is not a valid CSR matrix: {}", name, problem));
  };
  const auto& [rows, columns, indptr, indices, data] = matrix;
  if (std::ssize(indptr) != rows + 1) {
    refuse(fmt::format("indptr has {} values, but {} rows need {}", indptr.size(), rows, rows + 1));
  }
  if (indices.size() != data.size()) {
    refuse(fmt::format("indices has {} values, but data has {}", indices.size(), data.size()));
  }
  if (indptr.front() != 0) refuse(fmt::format("indptr starts at {}, not 0", indptr.front()));
  if (const auto drop = std::ranges::is_sorted_until(indptr); drop != indptr.end()) {
    refuse(fmt::format("indptr decreases at element {}", drop - indptr.begin()));
  }
  if (indptr.back() != std::ssize(data)) {
    refuse(fmt::format("indptr ends at {}, but data has {} values", indptr.back(), data.size()));
  }
  const auto stray = std::ranges::find_if(
      indices, [&](std::int32_t column) { return column < 0 || column >= matrix.columns; });
  if (stray != indices.end()) {
    refuse(fmt::format("indices holds {} at element {}, but there are {} columns, counted from 0",
                       *stray, stray - indices.begin(), columns));
  }
}

bool has_increasing_columns(const CsrMatrix& matrix) {
  for (Index row = 0; row < matrix.rows; ++row) {
    const auto end = matrix.indices.begin() + matrix.indptr[row + 1];
    const auto begin = matrix.indices.begin() + matrix.indptr[row];
    if (std::adjacent_find(begin, end, std::greater_equal{}) != end) return false;
  }
  return true;
}

void sort_and_merge(CsrMatrix& matrix) {
  using Entry = std::pair<std::int32_t, double>;
  std::vector<Entry> entries;
  Index next = 0;
  Index kept = 0;
  for (Index row = 0; row < matrix.rows; ++row) {
    entries.clear();
    for (; next < matrix.indptr[row + 1]; ++next) {
      entries.emplace_back(matrix.indices[next], matrix.data[next]);
    }
    std::ranges::stable_sort(entries, {}, &Entry::first);
    for (const auto& [column, value] : entries) {
      if (kept > matrix.indptr[row] && matrix.indices[kept - 1] == column) {
        matrix.data[kept - 1] += value;
      } else {
        matrix.indices[kept] = column;
        matrix.data[kept++] = value;
      }
    }
    matrix.indptr[row + 1] = kept;
  }
  matrix.indices.resize(kept);
  matrix.data.resize(kept);
}

void check_values(const CsrMatrix& matrix, std::string_view name) {
  const auto bad = std::ranges::find_if(matrix.data, [](double x) { return !std::isfinite(x); });
  if (bad == matrix.data.end()) return;
  const Index entry = bad - matrix.data.begin();
  const Index row = std::ranges::upper_bound(matrix.indptr, entry) - matrix.indptr.begin() - 1;
  throw InputError(
      fmt::format("{} has {} at row {}, column {}, counted from 0; every value must be finite",
                  name, *bad, row, matrix.indices[entry]));
}

}  // namespace

void make_canonical(CsrMatrix& matrix, std::string_view name) {
  check_structure(matrix, name);
  if (!has_increasing_columns(matrix)) sort_and_merge(matrix);
  check_values(matrix, name);
}

CsrMatrix from_compressed_columns(const CsrMatrix& stored, std::string_view name) {
  check_structure(stored, fmt::format("the transpose of the CSC group {}", name));
  if (are_too_many_rows(stored.columns, std::ssize(stored.data))) {
    throw InputError(
        fmt::format("{} has {} rows, which are too many for {} entries; check its shape", name,
                    stored.columns, stored.data.size()));
  }
  std::vector<Triplet> entries;
  entries.reserve(stored.data.size());
  for (std::int32_t column = 0; column < stored.rows; ++column) {
    for (Index entry = stored.indptr[column]; entry < stored.indptr[column + 1]; ++entry) {
      entries.push_back({stored.indices[entry], column, stored.data[entry]});
    }
  }
  return compress(stored.columns, stored.rows, entries, name);
}

CsrMatrix compress(Index rows, Index columns, std::span<const Triplet> entries,
                   std::string_view name) {
  CsrMatrix matrix{rows, columns, std::vector<Index>(rows + 1),
                   std::vector<std::int32_t>(entries.size()), std::vector<double>(entries.size())};
  for (const Triplet& entry : entries) ++matrix.indptr[entry.row];
  std::partial_sum(matrix.indptr.begin(), matrix.indptr.end(), matrix.indptr.begin());
  // Filling each row from its end keeps the order, and leaves indptr at the row's start.
  for (Index i = std::ssize(entries) - 1; i >= 0; --i) {
    const Triplet& entry = entries[i];
    const Index place = --matrix.indptr[entry.row];
    matrix.indices[place] = entry.column;
    matrix.data[place] = entry.value;
  }
  make_canonical(matrix, name);
  return matrix;
}

}  // namespace pk::io::detail
