#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <utility>

#include <polykos/exchange/deep_copy.hpp>
#include <polykos/particles/detail/cells_state.hpp>
#include <polykos/particles/detail/resizing.hpp>
#include <polykos/particles/detail/row_kernels.hpp>
#include <polykos/particles/detail/sorting.hpp>

namespace pk::detail {
namespace {

constexpr Index start_bytes = sizeof(Index);
constexpr Index cell_bytes = sizeof(std::uint32_t);

std::string checked_bounds(const std::string& name, const GridFacts& grid) {
  std::vector<std::string> sides;
  double cells = 1;
  for (std::size_t d = 0; d < grid.cells.size(); ++d) {
    sides.push_back(fmt::format("[{}, {})", grid.lower[d], grid.upper[d]));
    const double length = grid.upper[d] - grid.lower[d];
    cells *= static_cast<double>(grid.cells[d]);
    if (grid.cells[d] >= 1 && length > 0 && std::isfinite(length)) continue;
    throw UsageError(fmt::format("the grid of '{}' cannot have {} cells over {} in dimension {}",
                                 name, grid.cells[d], sides.back(), d));
  }
  if (cells > std::numeric_limits<std::int32_t>::max()) {
    throw UsageError(fmt::format("the grid of '{}' has {} cells, and must have fewer than 2^31",
                                 name, fmt::join(grid.cells, " x ")));
  }
  if (grid.reach < 0) {
    throw UsageError(fmt::format("the grid of '{}' cannot have the reach {}", name, grid.reach));
  }
  return fmt::format("{}", fmt::join(sides, " x "));
}

}  // namespace

CellsState::CellsState(const Group& group, const std::string& name, const GridFacts& grid)
    : Resource(group, name),
      bounds_text_(checked_bounds(name, grid)),
      planes_(grid.cells[0]),
      ends_(grid.ends[0]),
      reach_(grid.reach),
      wraps_(ends_ == Ends::periodic && planes_ > 2 * reach_),
      keys_(std::make_shared<ArrayState>(group, name, ArrayShape{{0}}, cell_bytes, Halo{})),
      occupied_(group.size()),
      starts_(group_state().local_devices()) {
  for (const Index cells : grid.cells.subspan(1)) plane_cells_ *= cells;
}

void CellsState::begin_binning(Arrays arrays) {
  require_alike(arrays, "bin");
  require_same_group(*arrays.front(), "bin");
  group_state().require_outside_step("bins", arrays.front()->name());
  is_binned_ = false;
  group_state().note_new_layout();
  std::optional<Reshaping> next;
  secure(group(), [&] { next.emplace(*keys_, arrays.front()->partition(), Halo{}); });
  next->install();
}

void CellsState::throw_outside(const ArrayState& array, Index row,
                               std::span<const double> position) const {
  throw UsageError(fmt::format("bin: particle {} of '{}' is at ({}), outside the grid {} of '{}'",
                               row, array.name(), fmt::join(position, ", "), bounds_text_, name()));
}

void CellsState::finish_binning(Arrays arrays) {
  std::vector<ArrayState*> all{keys_.get()};
  all.insert(all.end(), arrays.begin(), arrays.end());
  const auto last_cell = static_cast<std::uint64_t>(planes_ * plane_cells_ - 1);
  sort_by_key(all, {.bits = std::max(static_cast<int>(std::bit_width(last_cell)), 1)}, nullptr);
  index_cells();
  widen_halos(arrays);
  is_binned_ = true;
}

Interval CellsState::cells_on(DeviceId device) const {
  const Interval cells = occupied_[device.index];
  if (cells.empty()) return {};
  Interval planes{cells.begin / plane_cells_ - reach_, (cells.end - 1) / plane_cells_ + 1 + reach_};
  if (!wraps_) {
    planes = ends_ == Ends::periodic ? Interval{0, planes_} : planes.intersection({0, planes_});
  }
  return {planes.begin * plane_cells_, planes.end * plane_cells_ + 1};
}

Region CellsState::starts_on(DeviceId device) const {
  return whole(starts_[device]).part(0, cells_on(device).size() * start_bytes);
}

// A cell's start is found by the first device whose last particle is in that cell or beyond.
void CellsState::index_cells() {
  GroupState& group = group_state();
  const std::string label = "bin " + name();
  const Partition& partition = indexed_rows_ = keys_->partition();
  const std::vector<Index> ends = ask_devices(this->group(), 2, [&](DeviceId id, const Region& to) {
    emit_key_range(group, label, to, keys_->shards().own_region(id));
  });
  const Index cells = planes_ * plane_cells_;
  std::vector<Index> found_until;
  for (const DeviceId device : group.ids()) {
    const Interval own = partition.rows_of(device);
    occupied_[device.index] = {ends[2 * device.index], ends[2 * device.index + 1]};
    const Index before = found_until.empty() ? 0 : found_until.back();
    found_until.push_back(
        own.end == partition.rows() ? cells : std::max(before, occupied_[device.index].end));
  }

  Shipments shipments;
  // For each shipment, the first cell as its reader numbers it.
  std::vector<Index> first_cells;
  std::vector<Index> sent(group.size());
  for (const DeviceId reader : group.ids()) {
    const Interval wanted = cells_on(reader);
    for (Index next = wanted.begin, count = 0; next < wanted.end; next += count) {
      const Index cell = wrap(next, cells);
      const auto finder = std::ranges::upper_bound(found_until, cell);
      const DeviceId from{static_cast<int>(finder - found_until.begin())};
      count = std::min(wanted.end - next, *finder - cell);
      if (!group.is_local(from) && !group.is_local(reader)) continue;
      shipments.push_back(
          {from, {sent[from.index], sent[from.index] + count}, reader, next - wanted.begin});
      first_cells.push_back(next);
      if (from != reader) sent[from.index] += count;
    }
  }
  Regions outboxes(group);
  Regions inboxes(group);
  secure(this->group(), [&] {
    for (const DeviceId device : this->group().local_devices()) {
      const Index bytes = cells_on(device).size() * start_bytes;
      BufferPtr& starts = starts_[device];
      if (!starts || starts->size() < bytes) {
        const Index room = bytes + bytes / 8 + 2 * plane_cells_ * start_bytes;
        group.grow(starts, {device}, room, name() + " starts");
      }
      inboxes[device] = starts_on(device);
      outboxes[device] = workspace_on(group, device, sent[device.index] * start_bytes);
    }
  });
  for (std::size_t k = 0; k < shipments.size(); ++k) {
    const auto& [from, rows, to, slot] = shipments[k];
    if (!group.is_local(from)) continue;
    const Index bytes = rows.size() * start_bytes;
    const Index cell = wrap(first_cells[k], cells);
    emit_cell_starts(
        group, label,
        from == to ? inboxes[to].part(slot * start_bytes, bytes)
                   : outboxes[from].part(rows.begin * start_bytes, bytes),
        cell, keys_->shards().own_region(from),
        partition.rows_of(from).begin + (first_cells[k] - cell) / cells * keys_->rows());
  }
  std::erase_if(shipments, [](const Shipment& shipment) { return shipment.from == shipment.to; });
  send_shipments(group, label, shipments, start_bytes, outboxes, inboxes);
}

// Two neighbours are within reach + 1 planes, so no more rows than those hold lie between them.
void CellsState::widen_halos(Arrays arrays) {
  const auto has_halo = [](const ArrayState* array) { return array->halo().width > 0; };
  if (std::ranges::none_of(arrays, has_halo)) return;
  const Index span = ends_ == Ends::periodic && !wraps_ ? planes_ : reach_ + 1;
  const Index needed = std::ranges::max(ask_devices(group(), 1, [&](DeviceId id, const Region& to) {
    emit_most_rows(group_state(), "bin " + name(), to, starts_on(id), plane_cells_, span);
  }));
  const Halo roomy{needed + needed / 8 + 1, wraps_ ? Ends::periodic : Ends::fixed};
  for (ArrayState* array : arrays) {
    const Halo now = array->halo();
    const bool fits = now.width >= needed && now.width <= 2 * roomy.width && now.ends == roomy.ends;
    if (has_halo(array) && !fits) change_halo(*array, roomy);
  }
}

Interval CellsState::grid_rows_on(DeviceId device) const {
  const Interval cells = occupied_[device.index];
  if (cells.empty()) return {};
  return {cells.begin / plane_cells_ - reach_, (cells.end - 1) / plane_cells_ + 2 + reach_};
}

// Every device lists equally many rows, so a short list repeats its last.
void CellsState::list_rows(GridPlan& plan) const {
  const Index rows = plan.rows.rows();
  Index longest = 1;
  plan.reached.clear();
  for (const DeviceId device : group_state().ids()) {
    const Interval now = grid_rows_on(device);
    const Index slack = now.empty() ? 0 : 1 + now.size() / 16;
    plan.reached.push_back({now.begin - slack, now.end + slack});
    longest = std::max(longest, std::min(plan.reached.back().size(), rows));
  }
  const std::vector<double> even(group().size(), 1);
  set_rows(*plan.indices, Partition(SplitRule{group().size() * longest, longest, {}, true}, even));
  std::vector<Index> listed;
  for (const DeviceId device : group().local_devices()) {
    const Interval own = plan.rows.rows_of(device);
    Interval wanted = plan.reached[device.index];
    if (ends_ == Ends::fixed) wanted = wanted.intersection({0, rows});
    if (wanted.empty()) wanted = {own.begin, own.begin + 1};
    for (Index k = 0; k < longest; ++k) {
      listed.push_back(wrap(std::min(wanted.begin + k, wanted.end - 1), rows));
    }
  }
  upload_rows(*plan.indices, group_state().first_local().index * longest, listed.data(),
              std::ssize(listed));
}

Ghosts CellsState::ghosts(const Split& split) {
  prepare();
  const Partition& rows = Internals::state(split);
  const Index most_rows = ends_ == Ends::periodic ? planes_ : planes_ + 1;
  if (Internals::state(split.group()).get() != &group_state() || rows.rows() < planes_ ||
      rows.rows() > most_rows) {
    throw UsageError(fmt::format(
        "ghosts: the grid of '{}' needs a split of {} rows{} on its own group, and got one of {}",
        name(), planes_, most_rows > planes_ ? ", or of one more," : "", rows.rows()));
  }
  const auto known = std::ranges::find(grid_plans_, rows, &GridPlan::rows);
  if (known != grid_plans_.end()) {
    const bool still_serves = std::ranges::all_of(group_state().ids(), [&](DeviceId device) {
      return known->reached[device.index].contains(grid_rows_on(device));
    });
    if (still_serves) return known->ghosts;
    grid_plans_.erase(known);
  }
  GridPlan plan{rows,
                {},
                std::make_shared<ArrayState>(group(), name(), ArrayShape{{0}}, start_bytes, Halo{}),
                {}};
  list_rows(plan);
  plan.ghosts = Ghosts(split, Internals::make<Array<Index>>(plan.indices));
  return grid_plans_.emplace_back(std::move(plan)).ghosts;
}

Window CellsState::window(const ViewSpec& /*spec*/, DeviceId device, Interval /*rows*/) const {
  if (!group_state().is_local(device)) return {};
  const Region starts = starts_on(device);
  const Interval cells = cells_on(device);
  const auto origin = reinterpret_cast<std::uintptr_t>(starts.data()) - cells.begin * start_bytes;
  return {reinterpret_cast<std::byte*>(origin), cells, starts};
}

void CellsState::prepare() const {
  if (!is_binned_) {
    throw UsageError(fmt::format("the cells '{}' are used before a bin() has succeeded", name()));
  }
  // A new field of twice the size makes its family follow it.
  if (indexed_rows_.is_cut_like(keys_->partition())) return;
  throw UsageError(
      fmt::format("the particles in '{}' have been split anew; call bin() again", name()));
}

// The ghost plans were made later, so they follow after this.
void CellsState::follow_rebalance() {
  if (!is_binned_) return;
  index_cells();
  for (GridPlan& plan : grid_plans_) {
    plan.rows = plan.rows.resplit(group().balance());
    list_rows(plan);
  }
}

}  // namespace pk::detail
