// Where a launch runs when it holds fields, which do not say how the kernel uses them.
#include <fmt/format.h>

#include <algorithm>

#include <polykos/kernels/detail/launch.hpp>

namespace pk::detail {
namespace {

bool is_split_field(const Launch::Use& use) {
  return use.array != nullptr && use.array->partition().is_in_family() &&
         (is_field(use.spec.mode) || use.spec.mode == Mode::add);
}

/// One way to count a field's rows.
struct Leader {
  const ArrayState* array = nullptr;
  Index rows = 0;
  Index unit = 1;

  /// The range fits the smallest field that holds it, or else the largest.
  bool is_better_than(const Leader& other, Index end) const {
    if (other.array == nullptr) return true;
    return other.rows >= end ? rows >= end && rows < other.rows : rows > other.rows;
  }
};

}  // namespace

// A kernel that may write tables, and has no rows to follow, runs once. Copies that each device
// wrote for itself could differ, as when an atomic counter hands out places.
std::optional<DeviceId> Launch::only_device() const {
  if (placement_.row) return owner_of_row(*placement_.row);
  const auto written =
      std::ranges::find_if(uses_, [](const Use& use) { return use.spec.mode == Mode::field; });
  const auto has_rows = [](const Use& use) {
    return use.array != nullptr && use.spec.mode != Mode::read_all;
  };
  if (written == uses_.end() || std::ranges::any_of(uses_, has_rows)) return {};
  constexpr Index many_iterations = Index{1} << 20;
  Index iterations = 1;
  for (const Interval along : box_.along) iterations *= along.size();
  if (iterations >= many_iterations && group_.size() > 1) {
    group_.warn_once(fmt::format(
        "kernel '{}' runs on one device, because it holds no split field and may write the table "
        "'{}'; make its tables const to spread it",
        label_, written->resource->name()));
  }
  return DeviceId{0};
}

std::optional<Partition> Launch::partition_of_fields(Index rows_per_team) const {
  const Index end = box_.rows().end;
  const Index needed = end - (rows_per_team - 1);
  Leader leader;
  for (const Use& use : uses_) {
    if (!is_split_field(use)) continue;
    const Index unit = use.array->partition().rule().family.unit;
    const Leader by_rows{use.array, use.array->rows(), unit};
    const Leader by_units{use.array, divide_up(use.array->rows(), unit), 1};
    const bool may_count_rows = box_.rank == 1 || !use.array->is_flat();
    if (may_count_rows && by_rows.is_better_than(leader, needed)) leader = by_rows;
    if (rows_per_team == 1 && by_units.is_better_than(leader, needed)) leader = by_units;
  }
  if (leader.array == nullptr) return {};
  if (needed > leader.rows + Family::most_extra_rows * leader.unit) {
    throw UsageError(
        fmt::format("kernel '{}' runs up to {}, but its largest field, '{}', has {} rows; if the "
                    "index is that of "
                    "another dimension, make the field with pk::Along; launch a face with "
                    "pk::everywhere(policy), and an index that counts cells with pk::flattened",
                    label_, end, leader.array->name(), leader.rows));
  }
  if (leader.unit % rows_per_team != 0) {
    throw UsageError(
        fmt::format("kernel '{0}' gives each team {1} rows, but a shard of '{2}' may end within a "
                    "team; make it with pk::Blocks{{{1}}}",
                    label_, rows_per_team, leader.array->name()));
  }
  const Partition& partition = leader.array->partition();
  return partition.related(std::max(leader.rows, needed), partition.rule().family.halvings,
                           leader.unit);
}

void Launch::require_fields_cut_like(const ArrayState& array) const {
  for (const Use& use : uses_) {
    if (!is_split_field(use) || use.array->rows() != array.rows() ||
        use.array->partition().is_cut_like(array.partition())) {
      continue;
    }
    throw UsageError(fmt::format(
        "kernel '{0}' uses '{1}' and the field '{2}', which are split differently; make "
        "'{1}' a field too, or from {2}.array().split()",
        label_, array.name(), use.array->name()));
  }
}

DeviceId Launch::owner_of_row(Index row) const {
  Leader largest;
  for (const Use& use : uses_) {
    if (!is_split_field(use)) continue;
    const Index unit = use.array->is_flat() ? use.array->partition().rule().family.unit : 1;
    const Index rows = divide_up(use.array->rows(), unit);
    if (rows > largest.rows) largest = {use.array, rows, unit};
  }
  if (row < 0 || row >= largest.rows) {
    throw UsageError(
        fmt::format("kernel '{}' is to run on row {}, which none of its fields has", label_, row));
  }
  return largest.array->partition().owner_of(row * largest.unit);
}

void Launch::call_hooks(void (KernelHooks::*hook)(const FieldUse&)) const {
  for (auto use = uses_.begin(); use != uses_.end(); ++use) {
    KernelHooks* hooks = use->resource->hooks();
    const auto is_same_field = [&](const Use& other) {
      return other.resource == use->resource && is_field(other.spec.mode);
    };
    if (hooks == nullptr || std::ranges::find_if(uses_, is_same_field) != use) continue;
    const bool may_write = std::ranges::any_of(
        uses_, [&](const Use& other) { return is_same_field(other) && writes(other.spec.mode); });
    (hooks->*hook)({label_, may_write, kind_ == Kind::replicated, kind_ == Kind::per_device,
                    placement_.spills, only_on_});
  }
}

}  // namespace pk::detail
