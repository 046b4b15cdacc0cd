#include "command/workloads/grid_option.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <charconv>

#include <polykos/support/error.hpp>
#include <polykos/support/text.hpp>

namespace pk::command {
namespace {

/// Empty unless it is one to three positive numbers with an x between them.
std::vector<int> grid_counts(const std::string& text) {
  std::vector<int> counts;
  const char* const end = text.data() + text.size();
  for (const char* next = text.data(); counts.size() < 3;) {
    const auto [rest, error] = std::from_chars(next, end, counts.emplace_back());
    if (error != std::errc{} || counts.back() < 1) break;
    if (rest == end) return counts;
    if (*rest != 'x') break;
    next = rest + 1;
  }
  return {};
}

// A slab has two neighbours, and computes while its halos travel. Boxes win once slabs are thin.
bool prefers_slabs(Index rows, Index devices) {
  constexpr Index few_devices = 8;
  constexpr Index many_devices = 64;
  constexpr Index thin_slab = 32;
  return devices <= few_devices || (devices <= many_devices && rows >= thin_slab * devices);
}

}  // namespace

GridOption::GridOption(const Arguments& arguments) {
  if (!arguments.has("--grid")) return;
  text_ = arguments.text("--grid");
  counts_ = grid_counts(text_);
  if (!counts_.empty() || text_ == "auto") return;
  throw UsageError(fmt::format(
      "--grid takes the devices along each dimension, such as 2x4 or 2x2x2, or auto, not '{}'",
      printable(text_)));
}

Along GridOption::split_of(std::span<const Index> shape, const Group& group) const {
  if (counts_.empty()) {
    if (!is_given() && prefers_slabs(shape.front(), group.size())) return {};
    return {0, 1, shape.size() > 2 ? 2 : -1};
  }
  if (counts_.size() > shape.size()) {
    throw UsageError(fmt::format("--grid {} has {} dimensions, and the field has {}", text_,
                                 counts_.size(), shape.size()));
  }
  std::array dimensions{0, -1, -1};
  std::array<int, 3> grid{};
  int axes = 0;
  double devices = 1;
  for (int dimension = 0; dimension < std::ssize(counts_); ++dimension) {
    devices *= counts_[dimension];
    if (counts_[dimension] == 1) continue;
    dimensions[axes] = dimension;
    grid[axes++] = counts_[dimension];
  }
  if (devices != group.size()) {
    throw UsageError(fmt::format(
        "--grid {} needs {} devices, and the job has {}; change it, --devices or the ranks", text_,
        devices, group.size()));
  }
  return {dimensions[0], dimensions[1], dimensions[2], grid};
}

std::string grid_text(const Along& along, int rank, int devices) {
  std::vector<int> counts(rank, 1);
  counts[along.dimension] = along.second < 0 ? devices : along.grid[0];
  if (along.second >= 0) counts[along.second] = along.grid[1];
  if (along.third >= 0) counts[along.third] = along.grid[2];
  return fmt::format("{}", fmt::join(counts, "x"));
}

}  // namespace pk::command
