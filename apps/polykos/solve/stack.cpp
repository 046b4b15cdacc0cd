#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <tuple>

#include <polykos/solve/stack.hpp>
#include <polykos/support/error.hpp>

namespace pk::solve::detail {
namespace {

constexpr Index most_members = Index{1} << 24;

}  // namespace

Stack::Stack(const io::Hdf5File& file, const io::Item& group, const std::string& prefix)
    : data_(file.open(prefix + "data", io::Values::as_stored)),
      size_(data_.shape()[0]),
      pattern_{group.shape[0], group.shape[1], {}, {}, {}} {
  const auto indptr = file.open(prefix + "indptr", io::Values::as_stored).read_all<Index>();
  const auto indices =
      file.open(prefix + "indices", io::Values::as_stored).read_all<std::int32_t>();
  const bool is_by_columns = group.dtype == "csc";
  const Index lines = group.shape[is_by_columns ? 1 : 0];
  const Index width = group.shape[is_by_columns ? 0 : 1];
  const Index entries = std::ssize(indices);
  const auto require = [&](bool holds, const std::string& fault) {
    if (!holds) throw InputError(data_.name() + " is no valid stack of matrices: " + fault);
  };
  require(data_.shape()[1] == entries,
          fmt::format("it needs one row for each matrix, of {} values as in indices, but has shape "
                      "({}, {})",
                      entries, size_, data_.shape()[1]));
  require(size_ > 0 && size_ <= most_members,
          fmt::format("it has {} matrices, and may have from 1 to {}", size_, most_members));
  require(lines == width,
          fmt::format("they are {} x {}, and must be square", group.shape[0], group.shape[1]));
  require(std::ssize(indptr) == lines + 1 && indptr.front() == 0 && indptr.back() == entries &&
              std::ranges::is_sorted(indptr),
          fmt::format("indptr must have {} values, which rise from 0 to {}", lines + 1, entries));
  require(std::ranges::all_of(indices, [&](Index index) { return index >= 0 && index < width; }),
          fmt::format("indices must lie between 0 and {}", width - 1));

  std::vector<std::tuple<std::int32_t, std::int32_t, Index>> stored;
  stored.reserve(entries);
  for (std::int32_t line = 0; line < lines; ++line) {
    for (Index k = indptr[line]; k < indptr[line + 1]; ++k) {
      stored.emplace_back(is_by_columns ? indices[k] : line, is_by_columns ? line : indices[k], k);
    }
  }
  std::ranges::sort(stored);
  pattern_.indptr.resize(lines + 1);
  places_.resize(entries);
  for (const auto& [row, column, k] : stored) {
    if (pattern_.indptr[row + 1] == 0 || pattern_.indices.back() != column) {
      ++pattern_.indptr[row + 1];
      pattern_.indices.push_back(column);
    }
    places_[k] = std::ssize(pattern_.indices) - 1;
  }
  std::partial_sum(pattern_.indptr.begin(), pattern_.indptr.end(), pattern_.indptr.begin());
}

io::CsrMatrix Stack::read(Index member) const {
  const Index entries = std::ssize(places_);
  std::vector<double> stored(entries);
  data_.read_flat<double>(member * entries, stored);
  io::CsrMatrix matrix = pattern_;
  matrix.data.resize(matrix.indices.size());
  for (Index k = 0; k < entries; ++k) {
    double& sum = matrix.data[places_[k]];
    sum += stored[k];
    if (std::isfinite(sum)) continue;
    throw InputError(
        fmt::format("{} has {} at ({}, {}), counted from 0; every value must be finite",
                    data_.name(), sum, member, k));
  }
  return matrix;
}

}  // namespace pk::solve::detail
