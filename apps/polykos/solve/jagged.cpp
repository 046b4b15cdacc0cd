#include <algorithm>

#include <polykos/solve/jagged.hpp>

namespace pk::solve::detail {

StoredJagged jagged_order(std::span<const Index> indptr) {
  // A few very long rows are quicker to read as they are stored.
  constexpr Index short_row = 32;
  constexpr std::int32_t few_rows = 128;

  const Index rows = std::ssize(indptr) - 1;
  const auto length_of = [&](Index row) { return indptr[row + 1] - indptr[row]; };
  Index longest = 0;
  for (Index row = 0; row < rows; ++row) longest = std::max(longest, length_of(row));
  // How many rows have more than so many entries, which is also the first slot of those that have
  // just so many.
  std::vector<std::int32_t> longer(longest + 1);
  for (Index row = 0; row < rows; ++row) {
    if (length_of(row) > 0) ++longer[length_of(row) - 1];
  }
  for (Index length = longest; length > 0; --length) longer[length - 1] += longer[length];

  StoredJagged jagged{std::vector<std::uint16_t>(rows), {0}};
  Index diagonal = 0;
  for (; diagonal < longest && (diagonal < short_row || longer[diagonal] >= few_rows); ++diagonal) {
    jagged.starts.push_back(jagged.starts.back() + longer[diagonal]);
  }
  jagged.long_rows = longer[diagonal];
  for (Index row = 0; row < rows; ++row) {
    jagged.rows[longer[length_of(row)]++] = static_cast<std::uint16_t>(row);
  }
  return jagged;
}

}  // namespace pk::solve::detail
