#include <fmt/format.h>

#include <polykos/array/split.hpp>
#include <polykos/support/error.hpp>

namespace pk {

detail::SplitRule detail::checked_rule(Index rows, Index multiple) {
  constexpr Index largest_multiple = Index{1} << 24;
  box_of({rows}, "a split");
  if (multiple < 1 || multiple > largest_multiple) {
    throw UsageError(fmt::format("rows cannot be split in multiples of {}; use 1 to {}", multiple,
                                 largest_multiple));
  }
  return {rows, multiple};
}

Split::Split(const Group& group, Index rows, Index multiple)
    : group_(group), state_(detail::checked_rule(rows, multiple), group.balance()) {}

Split Split::by_rows(const Group& group, Index rows, Index multiple) {
  detail::SplitRule rule = detail::checked_rule(rows, multiple);
  rule.is_fine = true;
  return {group, detail::Partition(rule, group.balance())};
}

}  // namespace pk
