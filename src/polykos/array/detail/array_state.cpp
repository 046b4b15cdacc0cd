#include <fmt/format.h>

#include <cstring>
#include <numeric>
#include <utility>

#include <polykos/array/detail/array_state.hpp>
#include <polykos/array/detail/box_transfer.hpp>
#include <polykos/array/range.hpp>

namespace pk::detail {
namespace {

ArrayShape checked(GroupState& group, const std::string& name, const ArrayShape& shape, Halo halo,
                   const std::optional<Decomposition>& cuts) {
  group.require_outside_step("allocates the array", name);
  const std::string subject = fmt::format("array '{}'", name);
  if (halo.width < 0) {
    throw UsageError(fmt::format("{} cannot have a halo of width {}", subject, halo.width));
  }
  if (halo.periodic_dimensions >> shape.rank != 0) {
    throw UsageError(fmt::format("{} has {} dimensions, and its halo is periodic in another one",
                                 subject, shape.rank));
  }
  if (cuts && cuts->axes() != shape.axes()) {
    throw UsageError(fmt::format(
        "{} is split along {} of its dimensions, and what it takes its cuts from along {}", subject,
        shape.axes(), cuts->axes()));
  }
  if (cuts && cuts->axis(0).rows() != shape.rows()) {
    throw UsageError(fmt::format("{} has {} rows, and its split has {}", subject, shape.rows(),
                                 cuts->axis(0).rows()));
  }
  box_of(shape.extents, subject);
  box_of({halo.width, shape.row_size()}, "the halo of " + subject);
  if (shape.is_boxes()) {
    Extents held = shape.extents;
    for (int axis = 0; axis < shape.axes(); ++axis) {
      held[shape.dimension_of(axis)] += 2 * halo.width;
    }
    box_of(held, subject + " with its halo");
  }
  return shape;
}

/// Its `ends` become those of the rows.
Halo for_rows(Halo halo, const ArrayShape& shape) {
  halo.ends = halo.ends_in(shape.split);
  return halo;
}

Decomposition usual_cuts(const Group& group, const std::string& name, const ArrayShape& shape) {
  if (!shape.is_boxes()) return Partition(shape.rows(), group.balance());
  return boxes_for(name, shape, {shape.split, shape.second, shape.third}, group.balance());
}

}  // namespace

ArrayState::ArrayState(const Group& group, const std::string& name, const ArrayShape& shape,
                       Index element_bytes, Halo halo,
                       const std::optional<Decomposition>& decomposition)
    : Resource(group, name),
      shape_(checked(group_state(), name, shape, halo, decomposition)),
      element_bytes_(element_bytes),
      halo_(for_rows(halo, shape)),
      shards_(group_state(), name, decomposition ? *decomposition : usual_cuts(group, name, shape),
              shape_, element_bytes, halo.width) {
  for (const DeviceId device : group_state().local_ids()) {
    const Region all = whole(shards_.buffer(device));
    if (all.size() > 0) group_state().emit(zero_operation({device}, all));
  }
  poison_beyond(halo.width);
  if (group.ranks().rank() != 0) return;
  if (shape_.is_boxes()) {
    warn_of_uneven_boxes();
  } else {
    warn_of_uneven_cuts();
  }
}

std::shared_ptr<ArrayState> declared_array(const Group& group, const std::string& name,
                                           const ArrayShape& shape, Index element_bytes, Halo halo,
                                           const Along& along,
                                           const std::optional<Partition>& rows) {
  require_fitting_grid(name, along, group.size());
  std::optional<Decomposition> cuts = rows;
  if (!cuts && shape.is_boxes()) cuts = boxes_for(name, shape, along, group.balance());
  return std::make_shared<ArrayState>(group, name, shape, element_bytes, halo, cuts);
}

void ArrayState::warn_of_uneven_boxes() const {
  constexpr double tolerance = 1.25;
  constexpr double harmless_elements = 4096;
  const std::vector<double>& weights = group().balance();
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  for (const DeviceId device : group_state().ids()) {
    const double share = weights[device.index] / total * static_cast<double>(size());
    const Index own = box_on(device).size();
    if (static_cast<double>(own) <= tolerance * share + harmless_elements) continue;
    if (!group_state().may_warn_of_cuts()) return;
    return group_state().options().warn(fmt::format(
        "on the grid {}, device {} gets {} elements of '{}' where its share is {:.0f}; another "
        "grid or number of devices may balance it",
        decomposition().grid_text(), device.index, own, name(), share));
  }
}

void ArrayState::warn_of_uneven_cuts() const {
  constexpr double tolerance = 1.1;
  const SplitRule& rule = partition().rule();
  if (rule.costs || partition().is_ragged() || partition().is_in_family() || rule.granule() == 1) {
    return;
  }
  const std::vector<double>& weights = group().balance();
  const Partition even(rule, weights);
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  for (const DeviceId device : group_state().ids()) {
    const double share = weights[device.index] / total * static_cast<double>(rows());
    const Index own = even.rows_of(device).size();
    if (static_cast<double>(own) <= tolerance * share + 1) continue;
    if (!group_state().may_warn_of_cuts()) return;
    return group_state().options().warn(fmt::format(
        "'{}' can be cut only every {} rows, so device {} gets {} where its share is {:.0f}; {}",
        name(), rule.granule(), device.index, own, share,
        rule.granule() == rule.multiple ? "a smaller multiple would balance it"
                                        : "pk::Split::by_rows cuts anywhere"));
  }
}

// Every bit set is a NaN, or -1.
void ArrayState::poison(DeviceId device, Interval some) const {
  const Region region = shards_.region(device, some);
  if (region.size() == 0) return;
  group_state().emit({{device},
                      "polykos poison " + name(),
                      {{region, Usage::write}},
                      Work([first = region.data(), bytes = region.size(), planes = region.planes,
                            pitch = region.pitch](const Space& /*space*/) {
                        for (Index plane = 0; plane < planes; ++plane)
                          std::memset(first + plane * pitch, 0xFF, bytes);
                      }),
                      /*is_check=*/true});
}

void ArrayState::poison_beyond(Index width) const {
  if (shards_.margin() == halo_room()) return;
  for (const DeviceId device : group_state().local_ids()) {
    const Interval own = partition().rows_of(device);
    if (own.empty()) continue;
    poison(device, {own.begin - shards_.margin(), own.begin - width});
    poison(device, {own.end + width, own.end + shards_.margin()});
  }
}

void ArrayState::poison_stale_halos() const {
  if (halo_.width > 0 && !is_halo_fresh_) poison_beyond(0);
}

void ArrayState::replace_shards(Shards shards) {
  shards_ = std::move(shards);
  drop_spare();
  pinned_copies_.clear();
  is_halo_fresh_ = false;
  group_state().note_new_layout();
  poison_beyond(halo_.width);
}

void ArrayState::reshape(Shards shards, Halo halo) {
  if (shards.partition() != partition()) ghost_copies_.clear();
  if (shards.partition().rows() != rows()) replicas_.clear();
  shape_.extents[shape_.split] = shards.partition().rows();
  halo_ = for_rows(halo, shape_);
  mark_written();
  replace_shards(std::move(shards));
}

const Shards& ArrayState::spare() {
  if (!spare_) {
    spare_.emplace(group_state(), name() + " next", decomposition(), shape_, element_bytes_,
                   halo_room());
  }
  return *spare_;
}

Interval ArrayState::widened(Interval some) const {
  if (some.empty()) return some;
  return with_halo(some, halo_, rows());
}

Interval ArrayState::reach_on(DeviceId device) const {
  const Interval own = partition().rows_of(device);
  if (!partition().has_halos_on(device) || rows() == 0) return own;
  return with_halo(own, halo_, rows());
}

Box ArrayState::reach(Mode mode, DeviceId device, Box some) const {
  if (is_field(mode)) some = box_on(device);
  const bool has_halos = is_field(mode) ? decomposition().has_halos_on(device) && size() > 0
                                        : mode == Mode::read_with_halo && some.size() > 0;
  for (int axis = 0; has_halos && axis < shape_.axes(); ++axis) {
    const int dimension = shape_.dimension_of(axis);
    some.along[dimension] = with_halo(
        some.along[dimension], {halo_.width, halo_.ends_in(dimension)}, extents()[dimension]);
  }
  return some;
}

std::function<std::size_t()> ArrayState::checksum(DeviceId device, const Box& box) const {
  const BoxPlace place = shards_.place(device, box);
  const BoxCopy packing = box_copy(box, c_order_strides(box), place.strides, element_bytes_);
  return [region = place.region, packing] {
    std::string bytes(packing.bytes(), 0);
    packing.run_on_host(bytes.data(), region.data());
    return std::hash<std::string>{}(bytes);
  };
}

const std::vector<BufferPtr>& ArrayState::replicas() {
  if (replicas_.empty() && partition().devices() > 1) {
    std::vector<BufferPtr> made;
    for (const DeviceId device : group_state().ids()) {
      made.push_back(group_state().allocate({device}, rows() * row_bytes(), name() + " replica"));
    }
    replicas_ = std::move(made);
    group_state().calls().forget();
  }
  return replicas_;
}

Region ArrayState::replica_region(DeviceId device, Interval some) const {
  const Index run_bytes = shape_.run_size() * element_bytes_;
  if (some.empty() || size() == 0) return {replicas_[device.index], {}};
  return {replicas_[device.index],
          {some.begin * run_bytes, some.end * run_bytes},
          shape_.planes(),
          rows() * run_bytes};
}

Region ArrayState::pinned_copy(DeviceId device, Index bytes) {
  BufferPtr& copy = pinned_copies_[device.index];
  group_state().grow(copy, {device, true}, bytes, name());
  return whole(copy).part(0, bytes);
}

void ArrayState::require_fresh(const ViewSpec& spec, const std::string& kernel) const {
  const Mode mode = spec.mode;
  if (mode == Mode::read_with_halo && halo_.width == 0) {
    throw UsageError(fmt::format(
        "kernel '{}' reads the halo of '{}', which has none; make the array with pk::Halo{{width}}",
        kernel, name()));
  }
  if (mode == Mode::read_with_halo && !is_halo_fresh_) {
    throw UsageError(
        fmt::format("kernel '{0}' reads the stale halo of '{1}'; call pk::exchange_halo({1}) first",
                    kernel, name()));
  }
  if (mode == Mode::read_all && !are_replicas_fresh_) {
    throw UsageError(
        fmt::format("kernel '{0}' reads a stale replica of '{1}'; call pk::all_gather({1}) first",
                    kernel, name()));
  }
  if (mode == Mode::read_ghosts &&
      !(ghost_copies_.contains(spec.plan) && ghost_copies_.at(spec.plan).is_fresh)) {
    throw UsageError(fmt::format(
        "kernel '{0}' reads stale ghosts of '{1}'; call pk::exchange_ghosts({1}, plan) first",
        kernel, name()));
  }
}

void ArrayState::mark_written() {
  is_halo_fresh_ = are_replicas_fresh_ = false;
  for (auto& [plan, copies] : ghost_copies_) copies.is_fresh = false;
}

Window ArrayState::window(const ViewSpec& spec, DeviceId device, Interval some) const {
  const Mode mode = spec.mode;
  if (mode == Mode::read_ghosts) {
    const BufferPtr& ghosts = ghost_copies_.at(spec.plan).ghosts[device.index];
    return {ghosts->data(), {}, whole(ghosts)};
  }
  if (mode == Mode::read_all && has_replicas()) {
    const BufferPtr& replica = replicas_[device.index];
    return {replica->data(), {0, rows()}, whole(replica)};
  }
  if (mode == Mode::read_all) some = {0, rows()};
  if (mode == Mode::read_shard) some = partition().rows_of(device);
  if (mode == Mode::read_offsets && !some.empty()) ++some.end;
  if (mode == Mode::read_with_halo) some = widened(some);
  if (is_field(mode)) some = reach_on(device);
  Region region = shards_.region(device, some);
  const Index pitch = region.pitch > 0 ? region.pitch / element_bytes_ : 0;
  return {shards_.origin(device), some, std::move(region), pitch};
}

}  // namespace pk::detail
