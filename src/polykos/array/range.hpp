#pragma once

#include <string_view>
#include <utility>

#include <polykos/array/shape.hpp>
#include <polykos/runtime/group.hpp>

namespace pk {
namespace detail {

/// Global indices in each dimension. Unused dimensions are [0, 1).
struct Box {
  Interval along[max_rank] = {{0, 0}, {0, 1}, {0, 1}, {0, 1}, {0, 1}, {0, 1}};
  int rank = 1;
  /// The dimension of its rows. A range may leave that to its kernel's arrays, with -1.
  int split = 0;
  /// Whether threads follow the first dimension, and not the last.
  bool is_left = false;

  Interval& rows() { return along[split]; }
  const Interval& rows() const { return along[split]; }
  Index row_size() const {
    Index items = 1;
    for (int dimension = 0; dimension < rank; ++dimension) {
      if (dimension != split) items *= along[dimension].size();
    }
    return items;
  }
  Index size() const { return rows().size() * row_size(); }
  /// Axis 0 runs fastest.
  int dimension_of(int axis) const { return is_left ? axis : rank - 1 - axis; }
};

/// Throws UsageError for a negative extent, and MemoryError for more than 2^52 items.
Box box_of(const Extents& extents, std::string_view name, int rank = 1);
/// Returns the dimension. Throws UsageError unless `owner`, such as "a range", has it.
int require_dimension(int dimension, int rank, std::string_view owner);
/// Throws UsageError unless `part` lies within that dimension of the box.
Box narrowed(Box box, int dimension, Interval part);
Box shrunk(Box box, Index margin);

}  // namespace detail

/// The global indices that a kernel runs over. Each row runs on the device that owns it in the
/// kernel's arrays, or, if it has none, where the group's balance puts it.
template <int Rank = 1>
class Range {
 public:
  /// The indices from 0 up to each extent.
  Range(Group group, const Shape<Rank>& shape)
      : group_(std::move(group)), state_(detail::box_of(detail::padded(shape), "a range", Rank)) {
    state_.split = -1;
  }

  /// The devices that run it.
  const Group& group() const { return group_; }
  /// Its first index in a dimension.
  Index begin(int dimension = 0) const { return indices(dimension).begin; }
  /// The index after its last in a dimension.
  Index end(int dimension = 0) const { return indices(dimension).end; }

  /// The part with indices [first, last) in one dimension.
  Range slice(Index first, Index last, int dimension = 0) const {
    return {group_, detail::narrowed(state_, dimension, {first, last})};
  }

  /// All but `margin` indices at both ends of every dimension. It may be empty.
  Range interior(Index margin = 1) const { return {group_, detail::shrunk(state_, margin)}; }

  /// Says which of its dimensions indexes the arrays' rows. Boxes' further dimensions follow it.
  /// That is needed only where its kernel puts another index in front, as in `f(q, i, j)` over (i,
  /// j).
  Range along(int dimension) const {
    Range marked = *this;
    marked.state_.split = detail::require_dimension(dimension, Rank, "a range");
    return marked;
  }

 private:
  friend detail::Internals;
  Range(Group group, const detail::Box& box) : group_(std::move(group)), state_(box) {}

  detail::Interval indices(int dimension) const {
    return state_.along[detail::require_dimension(dimension, Rank, "a range")];
  }

  Group group_;
  detail::Box state_;
};

/// The indices from 0 up to each extent, as in `pk::range(gpus, n)`.
template <std::integral... Extent>
Range<sizeof...(Extent)> range(const Group& group, Extent... extents) {
  return {group, Shape<sizeof...(Extent)>(extents...)};
}

/// Indices that every device runs in full, to fill its own copy of a Replicated table.
struct ReplicatedRange {
  /// The devices that run it.
  Group group;
  /// The indices go from 0 up to this.
  Index count = 0;
};

}  // namespace pk
