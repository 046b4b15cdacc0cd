// Where a launch runs when its arrays are split into boxes, and what it then refuses.
#include <fmt/format.h>

#include <algorithm>

#include <polykos/kernels/detail/launch.hpp>

namespace pk::detail {
namespace {

bool has_boxes(const Launch::Use& use) { return use.spec.is_box(); }

Index split_elements(const ArrayState& array) {
  Index elements = 1;
  for (int axis = 0; axis < array.shape().axes(); ++axis) {
    elements *= array.decomposition().axis(axis).rows();
  }
  return elements;
}

bool have_same_sides(const ArrayState& one, const ArrayState& other) {
  for (int axis = 0; axis < most_split_axes; ++axis) {
    if (one.decomposition().axis(axis).rows() != other.decomposition().axis(axis).rows()) {
      return false;
    }
  }
  return true;
}

}  // namespace

void Launch::refuse_boxes(std::string_view cause) const {
  const auto use = std::ranges::find_if(
      uses_, [](const Use& one) { return one.array != nullptr && one.array->shape().is_boxes(); });
  throw UsageError(fmt::format("kernel '{}' holds '{}', which is split into boxes, so {}", label_,
                               use->array->name(), cause));
}

void Launch::require_fit_for_boxes() const {
  if (kind_ == Kind::replicated || placement_ != Placement{}) {
    refuse_boxes(
        "each iteration must run on its box's device, and not everywhere, wrapping, spilling or "
        "on a row; for a face, use a range that is one index thick");
  }
  for (const Use& use : uses_) {
    const Mode mode = use.spec.mode;
    if (use.array == nullptr) continue;
    if (use.array->shape().is_boxes() && (!has_boxes(use) || mode == Mode::read_all)) {
      throw UsageError(fmt::format(
          "kernel '{}' adds to '{}' or reads it beyond its halo, which boxes do not allow; split "
          "it along one dimension",
          label_, use.array->name()));
    }
    if (is_split() && !has_boxes(use) && mode != Mode::read_all && mode != Mode::add_anywhere) {
      refuse_boxes(
          fmt::format("it cannot follow the rows of '{}'; split that into boxes too, or "
                      "make it a table",
                      use.array->name()));
    }
  }
}

// The range has the split dimensions of an array of its own rank, or else of the first. `along`
// moves them all.
void Launch::match_dimensions() {
  auto model = std::ranges::find_if(uses_, [&](const Use& use) {
    return has_boxes(use) && use.array->shape().rank == box_.rank;
  });
  if (model == uses_.end()) model = std::ranges::find_if(uses_, has_boxes);
  const ArrayShape& shape = model->array->shape();
  if (box_.split < 0) box_.split = shape.split;
  for (int axis = 0; axis < shape.axes(); ++axis) {
    box_dimensions_[axis] = shape.dimension_of(axis) + box_.split - shape.split;
    if (box_dimensions_[axis] < box_.rank) continue;
    refuse_boxes(fmt::format(
        "it needs a range with all {} split dimensions; scans and teams take arrays that are split "
        "along one, and range.along(d) says where the first is",
        shape.axes()));
  }
}

// An Array leads. Of fields, the smallest that holds the range does, or else the largest.
const ArrayState& Launch::leading_boxes() const {
  const auto rank_of = [&](const Use& use) {
    if (!has_boxes(use)) return std::pair{3, Index{0}};
    if (!is_field(use.spec.mode)) return std::pair{0, Index{0}};
    bool holds_range = true;
    for (int axis = 0; axis < most_split_axes && box_dimensions_[axis] >= 0; ++axis) {
      holds_range &=
          use.array->decomposition().axis(axis).rows() >= box_.along[box_dimensions_[axis]].end;
    }
    const Index elements = split_elements(*use.array);
    return holds_range ? std::pair{1, elements} : std::pair{2, -elements};
  };
  return *std::ranges::min_element(uses_, {}, rank_of)->array;
}

void Launch::follow_boxes() {
  match_dimensions();
  resolve_box();
  const ArrayState& leader = leading_boxes();
  bool has_only_fields = true;
  for (const Use& use : uses_) {
    if (!has_boxes(use)) continue;
    has_only_fields &= is_field(use.spec.mode);
    const Decomposition& own = use.array->decomposition();
    const bool may_differ = is_field(use.spec.mode) && !have_same_sides(*use.array, leader);
    if (may_differ ? own.has_grid_of(leader.decomposition())
                   : own.is_cut_like(leader.decomposition())) {
      continue;
    }
    throw UsageError(fmt::format(
        "kernel '{}' uses '{}' ({} on the grid {}) and '{}' ({} on {}), whose boxes differ; make "
        "one with pk::zeros_like or pk::like the other",
        label_, leader.name(), leader.shape().text(), leader.decomposition().grid_text(),
        use.array->name(), use.array->shape().text(), own.grid_text()));
  }
  boxes_ = std::make_unique<Decomposition>(leader.decomposition());
  for (int axis = 0; axis < boxes_->axes(); ++axis) {
    Partition& cuts = boxes_->axis(axis);
    const Index end = box_.along[box_dimensions_[axis]].end;
    if (end > cuts.rows() + (has_only_fields ? Family::most_extra_rows : 0)) {
      throw UsageError(fmt::format("kernel '{}' runs up to {} in dimension {}, but '{}' is {}",
                                   label_, end, box_dimensions_[axis], leader.name(),
                                   leader.shape().text()));
    }
    if (end > cuts.rows()) cuts = cuts.related(end, cuts.rule().family.halvings, 1);
  }
  partition_ = &boxes_->axis(0);
}

Box Launch::part_on(DeviceId device) const {
  Box part = box_;
  if (!boxes_) {
    if (is_split()) part.rows() = partition_->rows_of(device).intersection(box_.rows());
    return part;
  }
  for (int axis = 0; axis < boxes_->axes(); ++axis) {
    Interval& indices = part.along[box_dimensions_[axis]];
    indices = indices.intersection(boxes_->part(device, axis));
  }
  return part;
}

void Launch::follow_bricks(Partition bricks) const {
  partition_ = &own_partition_.emplace(std::move(bricks));
}

Box Launch::reach_in_boxes(const Use& use, const Segment& segment) const {
  const DeviceId device = segment.queue.device;
  Box some = use.array->box_on(device);
  if (boxes_) {
    const Box part = part_on(device);
    for (int axis = 0; axis < boxes_->axes(); ++axis) {
      some.along[use.array->shape().dimension_of(axis)] = part.along[box_dimensions_[axis]];
    }
    if (segment.rows.empty()) some.rows() = {};
  }
  return use.array->reach(use.spec.mode, device, some);
}

Window Launch::window_in_boxes(const Use& use, const Segment& segment) const {
  const DeviceId device = segment.queue.device;
  const Box reach = reach_in_boxes(use, segment);
  const Shards& shards = use.array->shards();
  return {shards.origin(device), reach.rows(), shards.place(device, reach).region};
}

void Launch::SegmentBinder::bind_box(Index* strides, BoxSide* sides) {
  if (last_use_ == nullptr) return;
  const ArrayState& array = *last_use_->array;
  const Box own = array.box_on(segment_.queue.device);
  const Box reach = launch_.reach_in_boxes(*last_use_, segment_);
  std::copy_n(array.shards().place(segment_.queue.device, own).strides.begin(), own.rank, strides);
  for (int axis = 1; axis < array.shape().axes(); ++axis) {
    const int dimension = array.shape().dimension_of(axis);
    sides[axis - 1] = {static_cast<int>(reach.along[dimension].begin),
                       static_cast<int>(reach.along[dimension].end),
                       static_cast<int>(own.along[dimension].begin),
                       static_cast<int>(own.along[dimension].end)};
  }
}

}  // namespace pk::detail
