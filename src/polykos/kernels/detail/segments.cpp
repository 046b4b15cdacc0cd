// How a launch is cut, so that exchanges overlap it.
#include <algorithm>

#include <polykos/kernels/detail/launch.hpp>

namespace pk::detail {
namespace {

// Below these sizes another launch costs more than it hides. Simulated devices cut regardless.
constexpr Index smallest_interior_items = Index{1} << 16;
constexpr Index smallest_chunk_bytes = Index{1} << 20;
constexpr Index most_chunks = 8;
// Keeps the number of teams in one kernel within 31 bits.
constexpr Index most_items = Index{1} << 33;

bool is_narrow(const Box& box) {
  return std::ranges::all_of(box.along,
                             [](Interval along) { return along.end <= GridWork::narrow_end; });
}

}  // namespace

// The rows that need no halo, or all of them where a cut would not pay.
Interval Launch::without_edges(Interval rows, DeviceId device, Index granule) const {
  if (!group_.options().overlap || group_.size() == 1 || !meets_exchange_) return rows;
  const Interval own = partition_->rows_of(device);
  Interval inner = rows;
  for (const Use& use : uses_) {
    // Any part would claim a field's whole shard, so the parts could not overlap.
    if (use.array != nullptr && is_field(use.spec.mode)) return rows;
    if (use.spec.mode != Mode::read_with_halo) continue;
    const Interval reach = use.array->widened(own);
    const Index width = use.array->halo().width;
    if (reach.begin < own.begin) {
      inner.begin = std::max(inner.begin, divide_up(own.begin + width, granule) * granule);
    }
    if (reach.end > own.end) inner.end = std::min(inner.end, (own.end - width) / granule * granule);
  }
  const Index least = group_.is_simulated() ? 1 : smallest_interior_items;
  return inner.size() * box_.row_size() >= least ? inner : rows;
}

Index Launch::chunk_rows(Interval rows) const {
  Index gathered_bytes = 0;
  for (const Use& use : uses_) {
    if (group_.options().overlap && kind_ == Kind::split && use.array != nullptr &&
        writes(use.spec.mode) && use.array->has_replicas()) {
      gathered_bytes += rows.size() * use.array->row_bytes();
    }
  }
  const Index least = group_.is_simulated() ? 64 : smallest_chunk_bytes;
  const Index chunks = std::clamp<Index>(gathered_bytes / least, 1, most_chunks);
  return std::min(divide_up(rows.size(), chunks), divide_up(most_items, box_.row_size()));
}

std::vector<Segment> Launch::segments(DeviceId device) const {
  if (boxes_) {
    const Box part = part_on(device);
    if (part.size() == 0) return {};
    return {{{device}, part.rows()}};
  }
  const Interval rows =
      is_split() ? partition_->rows_of(device).intersection(box_.rows()) : box_.rows();
  if (rows.empty() || box_.row_size() == 0) return {};
  if (!is_split()) return {{{device}, rows}};
  if (group_.size() == 1 && rows.size() * box_.row_size() <= most_items) return {{{device}, rows}};
  const Index granule = is_anchored_ ? Block::anchor_of(box_.rank) : 1;
  const Interval inner = without_edges(rows, device, granule);
  std::vector<Segment> parts;
  // The edges follow their halos on the upload queue, so the next exchange need not wait for the
  // interior.
  for (const Interval edge : {Interval{rows.begin, inner.begin}, Interval{inner.end, rows.end}}) {
    if (!edge.empty()) parts.push_back({{device, Lane::upload}, edge});
  }
  const Index chunk = divide_up(chunk_rows(inner), granule) * granule;
  for (Index begin = inner.begin / granule * granule; begin < inner.end; begin += chunk) {
    parts.push_back({{device}, inner.intersection({begin, begin + chunk})});
  }
  return parts;
}

// Streams and small stencils gain from several items at once. The answer must not depend on the
// devices, so every place where rows could be cut must be an anchor.
bool Launch::may_anchor() const {
  constexpr Index fewest_items = Index{1} << 22;
  constexpr Index fewest_columns = 32;
  if (box_.rank > 2 || box_.split != 0 || box_.is_left || partition_->is_ragged() ||
      box_.size() < fewest_items ||
      partition_->rule().granule() % Block::anchor_of(box_.rank) != 0) {
    return false;
  }
  const auto has = [&](Mode mode) {
    return std::ranges::any_of(
        uses_, [&](const Use& use) { return use.array != nullptr && use.spec.mode == mode; });
  };
  if (box_.rank == 2) {
    return is_narrow(box_) && box_.row_size() >= fewest_columns && has(Mode::read_with_halo);
  }
  // With long rows or lists, an item has loads enough of its own.
  const bool is_stream = std::ranges::all_of(uses_, [](const Use& use) {
    return use.array == nullptr || adds(use.spec.mode) ||
           (use.array->row_size() == 1 && !use.array->partition().is_ragged() &&
            use.spec.mode != Mode::read_all && use.spec.plan == 0);
  });
  return is_stream && (has(Mode::read) || has(Mode::read_write) || has(Mode::read_with_halo));
}

GridWork Launch::grid_work(const Segment& segment) const {
  GridWork work{.axes = {},
                .rank = box_.rank,
                .is_anchored = is_anchored_,
                .is_narrow = is_narrow(box_),
                .is_small = box_.size() < GridWork::few_items};
  for (int axis = 0; axis < box_.rank; ++axis) {
    const int dimension = box_.dimension_of(axis);
    work.axes[axis] = dimension == box_.split ? segment.rows : box_.along[dimension];
  }
  if (boxes_) {
    for (int axis = 0; axis < boxes_->axes(); ++axis) {
      // The order of the axes of a grid is its own inverse.
      const int place = box_.dimension_of(box_dimensions_[axis]);
      const Interval own = boxes_->part(segment.queue.device, axis);
      work.axes[place] = work.axes[place].intersection(own);
      if (place == 0) work.aligned_index = own.begin;
    }
  } else if (is_split() && box_.dimension_of(0) == box_.split) {
    work.aligned_index = partition_->rows_of(segment.queue.device).begin;
  }
  return work;
}

std::vector<Segment> Launch::tiled_segments(DeviceId device, Index granule) const {
  const Interval rows = partition_->rows_of(device);
  if (box_.row_size() == 0 && !boxes_) return {};
  const Interval inner = boxes_ ? rows : without_edges(rows, device, granule);
  std::vector<Segment> parts;
  for (const Interval part :
       {inner, Interval{rows.begin, inner.begin}, Interval{inner.end, rows.end}}) {
    if (!part.empty()) parts.push_back({{device}, part});
  }
  return parts;
}

}  // namespace pk::detail
