#pragma once

#include <utility>

#include <polykos/array/detail/partition.hpp>
#include <polykos/array/range.hpp>

namespace pk {

/// How rows are shared out among a group's devices now. Arrays that are made from one Split can be
/// used in one kernel, and stay alike when the group is rebalanced.
class Split {
 public:
  /// By the group's balance, with every shard starting at a multiple of `multiple` rows.
  Split(const Group& group, Index rows, Index multiple = 1);

  /// The same, but balanced to within one multiple on any number of devices, up to 2^15 multiples.
  /// It suits long rows. Reductions over its arrays add in another order, and over short rows they
  /// are slower.
  static Split by_rows(const Group& group, Index rows, Index multiple = 1);

  /// The devices that share the rows.
  const Group& group() const { return group_; }
  /// The number of rows on all of them together.
  Index size() const { return state_.rows(); }

 private:
  friend detail::Internals;
  Split(Group group, detail::Partition partition)
      : group_(std::move(group)), state_(std::move(partition)) {}

  Group group_;
  detail::Partition state_;
};

namespace detail {

/// Throws UsageError for a negative count, or a multiple that is out of range.
SplitRule checked_rule(Index rows, Index multiple);

}  // namespace detail
}  // namespace pk
