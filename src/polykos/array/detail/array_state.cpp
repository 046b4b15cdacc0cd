#include <fmt/format.h>

#include <cstring>
#include <numeric>
#include <utility>

#include <polykos/array/detail/array_state.hpp>
#include <polykos/array/range.hpp>

namespace pk::detail {
namespace {

ArrayShape checked(GroupState& group, const std::string& name, const ArrayShape& shape, Halo halo,
                   const std::optional<Partition>& partition) {
  group.require_outside_step("allocates the array", name);
  const std::string subject = fmt::format("array '{}'", name);
  if (halo.width < 0) {
    throw UsageError(fmt::format("{} cannot have a halo of width {}", subject, halo.width));
  }
  if (partition && partition->rows() != shape.rows()) {
    throw UsageError(fmt::format("{} has {} rows, and its split has {}", subject, shape.rows(),
                                 partition->rows()));
  }
  box_of(shape.extents, subject);
  box_of({halo.width, shape.row_size()}, "the halo of " + subject);
  return shape;
}

Interval with_halo(Interval some, Halo halo, Index rows) {
  const Interval wide{some.begin - halo.width, some.end + halo.width};
  return halo.ends == Ends::periodic ? wide : wide.intersection({0, rows});
}

}  // namespace

ArrayState::ArrayState(const Group& group, const std::string& name, const ArrayShape& shape,
                       Index element_bytes, Halo halo, const std::optional<Partition>& partition)
    : Resource(group, name),
      shape_(checked(group_state(), name, shape, halo, partition)),
      element_bytes_(element_bytes),
      halo_(halo),
      shards_(group_state(), name, partition ? *partition : Partition(rows(), group.balance()),
              shape_, element_bytes, halo.width),
      pinned_copies_(group.size()) {
  for (const DeviceId device : group_state().ids()) {
    const Region all = whole(shards_.buffer(device));
    if (all.size() > 0) group_state().emit(zero_operation({device}, all));
  }
  poison_beyond(halo.width);
  warn_of_uneven_cuts();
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
    if (!group_state().may_warn_of_cuts() || group().ranks().rank() != 0) return;
    return group_state().options().warn(fmt::format(
        "'{}' can be cut only every {} rows, so device {} gets {} where its share is {:.0f}; {}",
        name(), rule.granule(), device.index, own, share,
        rule.granule() == rule.multiple ? "a smaller multiple would balance it"
                                        : "pk::Split::by_rows cuts anywhere"));
  }
}

Box ArrayState::box_on(DeviceId device) const {
  Box box = box_of(extents(), name(), shape_.rank);
  box.split = shape_.split;
  box.rows() = partition().rows_of(device);
  return box;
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
  for (const DeviceId device : group_state().ids()) {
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
  pinned_copies_.assign(pinned_copies_.size(), nullptr);
  is_halo_fresh_ = false;
  group_state().note_new_layout();
  poison_beyond(halo_.width);
}

const Shards& ArrayState::spare() {
  if (!spare_) {
    spare_.emplace(group_state(), name() + " next", partition(), shape_, element_bytes_,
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

const std::vector<BufferPtr>& ArrayState::replicas() {
  if (replicas_.empty() && group().size() > 1) {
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
