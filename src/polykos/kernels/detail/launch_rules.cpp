// What a launch refuses.
#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <string_view>

#include <polykos/kernels/detail/launch.hpp>

namespace pk::detail {
namespace {

/// Whether iteration i uses the array's row i, or its entries.
bool runs_in_step(const Launch::Use& use) {
  const Mode mode = use.spec.mode;
  return use.array != nullptr && mode != Mode::read_all && use.spec.plan == 0 && !adds(mode) &&
         !is_field(mode);
}

}  // namespace

std::size_t checksum_of(const Region& region) {
  std::size_t sum = 0;
  for (Index plane = 0; plane < region.planes; ++plane) {
    const auto* bytes = reinterpret_cast<const char*>(region.plane(plane).data());
    sum = 31 * sum + std::hash<std::string_view>{}(std::string_view(bytes, region.size()));
  }
  return sum;
}

void Launch::refuse_pointers(const CapturedWords& words) const {
  // Counts and sizes lie below this, and so may a program's own code.
  constexpr std::uint64_t lowest_address = std::uint64_t{1} << 44;
  constexpr std::uint64_t highest_address = std::uint64_t{1} << 48;
  const bool has_pointer = std::ranges::any_of(words, [&](const auto& word) {
    return word && *word >= lowest_address && *word < highest_address &&
           group_.executor().backend().is_single_device_address(reinterpret_cast<void*>(*word));
  });
  if (!has_pointer) return;
  const std::string fault = fmt::format(
      "kernel '{}' captures a pointer, a reference, `this` or a plain Kokkos View, which a second "
      "GPU cannot use; ",
      label_);
  if (std::ranges::none_of(uses_, [](const Use& use) { return is_field(use.spec.mode); })) {
    throw UsageError(fault + "capture by value a pk::Field, or the views of a pk::Array");
  }
  // A class of fields often has mirrors and other members too, which its kernels leave alone.
  group_.warn_once(fault + "if the kernel uses it, make it a pk::Field");
}

void Launch::check(const Use& use) const {
  const std::string& name = use.resource->name();
  const Mode mode = use.spec.mode;
  if (adds(mode) && placement_.is_masked) {
    throw UsageError(fmt::format(
        "kernel '{}' would add to '{}' once on each device; launch it without pk::everywhere",
        label_, name));
  }
  if (adds(mode) && kind_ != Kind::scatter) {
    throw UsageError(fmt::format(
        "kernel '{}' has an add() view of '{}'; launch it with pk::scatter_add, or leave the view "
        "out with pk::with_only",
        label_, name));
  }
  for (const Use& other : uses_) {
    if (other.resource != use.resource || &other == &use) continue;
    if (adds(mode) || adds(other.spec.mode)) {
      throw UsageError(fmt::format(
          "kernel '{}' adds to '{}' and has another kind of view of it; use two kernels", label_,
          name));
    }
    if (writes(mode) != writes(other.spec.mode) && !(is_field(mode) && is_field(other.spec.mode))) {
      throw UsageError(fmt::format(
          "kernel '{}' has both a read view and a write view of '{}'; use one read_write() view, "
          "or write to a second array",
          label_, name));
    }
  }
  if (is_field(mode) && (kind_ != Kind::replicated || placement_.is_masked)) return;
  if (use.array == nullptr && is_split() && writes(mode) && !adds(mode)) {
    throw UsageError(fmt::format(
        "kernel '{}' writes '{}', whose copies would then differ between devices; write it in "
        "pk::single or over its own range(), or use a reduction or pk::scatter_add",
        label_, name));
  }
  if (use.array == nullptr) return;
  if (kind_ == Kind::replicated && mode != Mode::read_all) {
    throw UsageError(
        fmt::format("kernel '{}' runs in full on every device, so it can use the split array '{}' "
                    "only through all_gather and read_all()",
                    label_, name));
  }
  use.array->require_fresh(use.spec, label_);
}

// Ragged arrays follow any other, and what is only added to or read through ghosts leads last.
const ArrayState* Launch::leading_array() const {
  const ArrayState* ragged = nullptr;
  const ArrayState* reached = nullptr;
  for (const Use& use : uses_) {
    if (runs_in_step(use) && !use.array->partition().is_ragged()) return use.array;
    if (runs_in_step(use)) ragged = use.array;
    const bool uses_shard = use.spec.mode == Mode::add || use.spec.mode == Mode::read_shard;
    if (uses_shard && use.array->rows() >= box_.rows().end) reached = use.array;
  }
  return ragged != nullptr ? ragged : reached;
}

int Launch::inferred_split() const {
  const ArrayState* highest = nullptr;
  for (const Use& use : uses_) {
    const Mode mode = use.spec.mode;
    if (use.array == nullptr || mode == Mode::read_all || mode == Mode::add_anywhere) continue;
    const ArrayShape& shape = use.array->shape();
    if (shape.rank == box_.rank && (runs_in_step(use) || is_field(mode))) return shape.split;
    if (highest == nullptr || shape.rank > highest->shape().rank ||
        (highest->shape().rank == 1 && use.array->is_flat())) {
      highest = use.array;
    }
  }
  if (highest != nullptr && highest->is_flat()) return box_.rank - 1;
  if (box_.rank == 1 || highest == nullptr || highest->shape().split == 0) return 0;
  const ArrayShape& shape = highest->shape();
  bool leads = shape.split < box_.rank;
  for (int dimension = 0; dimension < std::min(box_.rank, shape.rank); ++dimension) {
    leads = leads && box_.along[dimension].end <= shape.extents[dimension];
  }
  if (leads) return shape.split;
  throw UsageError(fmt::format(
      "kernel '{}' runs over {} dimensions, and '{}' is split along dimension {} of its {}; say "
      "which of the range's dimensions that is, with pk::range(...).along(d) or pk::along(d, "
      "policy)",
      label_, box_.rank, highest->name(), shape.split, shape.rank));
}

// Threads follow the array of the highest rank, and of several, one that they write.
void Launch::resolve_box() {
  if (box_.split < 0) box_.split = inferred_split();
  int best = 0;
  for (const Use& use : uses_) {
    if (use.array != nullptr && use.array->is_flat() && best == 0) box_.is_left = box_.split > 0;
    if (use.array == nullptr || use.array->shape().rank < 2) continue;
    const int weight = 2 * use.array->shape().rank + (writes(use.spec.mode) ? 1 : 0);
    if (weight > best) box_.is_left = use.array->shape().is_left && box_.rank > 1;
    best = std::max(best, weight);
  }
}

const Partition& Launch::common_partition(Index rows_per_team) {
  const Index end = box_.rows().end;
  if (only_on_) {
    std::vector<double> weights(group_.size());
    weights[only_on_->index] = 1;
    return own_partition_.emplace(SplitRule{end, rows_per_team}, weights);
  }
  if (std::ranges::none_of(uses_, runs_in_step))
    own_partition_ = partition_of_fields(rows_per_team);
  if (own_partition_) return *own_partition_;
  const ArrayState* first = leading_array();
  if (first == nullptr)
    return own_partition_.emplace(SplitRule{end, rows_per_team}, group_.options().balance);
  require_fields_cut_like(*first);
  const Partition& partition = first->partition();
  for (const Use& use : uses_) {
    if (!runs_in_step(use) || use.array->partition() == partition) continue;
    const Partition own =
        partition.is_ragged() ? use.array->partition() : use.array->partition().followed();
    if (own.rows() != first->rows()) {
      throw UsageError(fmt::format(
          "kernel '{}' uses '{}' with {} rows and '{}' with {}; arrays that run together need "
          "equal row counts; read one through read_all() or ghosts, or, if the kernel does not "
          "use it, leave it out with pk::with_only",
          label_, first->name(), first->rows(), use.array->name(), own.rows()));
    }
    if (own != partition) {
      throw UsageError(
          fmt::format("kernel '{}' uses '{}' and '{}', which are split differently; make both from "
                      "one pk::Split, or call pk::redistribute",
                      label_, first->name(), use.array->name()));
    }
  }
  if (end - (rows_per_team - 1) > first->rows()) {
    throw UsageError(fmt::format("kernel '{}' runs up to row {}, but '{}' has {} rows", label_, end,
                                 first->name(), first->rows()));
  }
  if (rows_per_team > 1 &&
      (partition.is_ragged() || partition.rule().multiple % rows_per_team != 0)) {
    throw UsageError(
        fmt::format("kernel '{0}' gives each team {1} rows, but a shard of '{2}' may end within a "
                    "team; make it from pk::Split(group, rows, {1})",
                    label_, rows_per_team, first->name()));
  }
  return partition;
}

const Partition& Launch::tiled_partition() const {
  if (boxes_) refuse_boxes("it can reduce only to scalars; use pk::scatter_add for a table");
  if (!partition_->is_ragged()) return *partition_;
  throw UsageError(
      fmt::format("kernel '{}' combines the entries of the ragged array '{}', whose order would "
                  "depend on the split; run it over the rows, with the RowMap's read()",
                  label_, leading_array()->name()));
}

Tiling Launch::tiling() const {
  const bool is_strided = box_.split != box_.dimension_of(box_.rank - 1);
  return Tiling::of(tiled_partition().rule(), box_.row_size(), is_strided);
}

// A view that returns references cannot tell a write from a read, so simulated devices compare the
// values before and after the kernel. Claiming to write them puts the two looks in their places.
void Launch::watch_listed_reads(bool is_after) {
  if (listed_.empty() || !group_.is_simulated()) return;
  std::size_t next = 0;
  for (const Use& use : uses_) {
    if (!use.could_write) continue;
    const int site = group_.checker().site(label_, use.resource->name(), Fault::wrote_listed_read);
    for (const DeviceId device : group_.local_ids()) {
      if (!is_after) checksums_.push_back(std::make_shared<std::size_t>());
      Region region;
      std::function<std::size_t()> checksum;
      if (use.spec.is_box()) {
        region = use.array->shards().place(device, use.array->box_on(device)).region;
        checksum = use.array->checksum(device, use.array->box_on(device));
      } else {
        const Interval rows =
            use.array != nullptr ? use.array->partition().rows_of(device) : Interval{};
        region = use.resource->window(use.spec, device, rows).region;
        checksum = [region] { return checksum_of(region); };
      }
      group_.emit({{device},
                   label_ + " (check)",
                   {{region, Usage::write}},
                   Work([checksum, is_after, site, before = checksums_[next++],
                         report = group_.checker().report()](const Space& /*space*/) {
                     const std::size_t now = checksum();
                     if (is_after && now != *before) report->file(site, IndexReport::row, 0, {});
                     *before = now;
                   }),
                   true});
    }
  }
}

}  // namespace pk::detail
