#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <utility>

#include <polykos/array/detail/replicated_state.hpp>
#include <polykos/exchange/detail/far_sums.hpp>
#include <polykos/exchange/detail/ghost_plan.hpp>
#include <polykos/exchange/detail/row_moves.hpp>
#include <polykos/exchange/detail/scatter_plan.hpp>
#include <polykos/exchange/exchange.hpp>

namespace pk::detail {

ScatterPlan::ScatterPlan(Launch& launch) : group_(launch.group()), label_(launch.label()) {
  for (Launch::Use& use : launch.uses()) {
    if (!adds(use.spec.mode)) continue;
    Target& target = targets_.emplace_back(target_of(use));
    if (use.spec.mode == Mode::add_anywhere) {
      plan_anywhere(target);
    } else if (use.spec.plan != 0) {
      plan_ghosts(target);
    } else {
      plan_halos(target);
    }
  }
  for (const DeviceId device : group_.local_ids()) place(device);
}

ScatterPlan::Target ScatterPlan::target_of(Launch::Use& use) const {
  Target target{
      &use, {.words = {}, .is_real = use.spec.is_real}, PerDevice<Holder>(group_.local_devices())};
  use.sums.resize(group_.size());
  if (const ArrayState* array = use.array) {
    target.layout.row_size = array->row_size();
    target.layout.element_bytes = array->element_bytes();
    for (const DeviceId device : group_.local_ids()) {
      const Interval own = array->partition().rows_of(device);
      target.holders[device] = {own, own, 0, array->shards().own_region(device)};
    }
    return target;
  }
  const auto& table = static_cast<const ReplicatedState&>(*use.resource);
  target.layout.row_size = 1;
  target.layout.element_bytes = table.element_bytes();
  for (const DeviceId device : group_.local_ids()) {
    target.holders[device] = {{0, table.count()}, {}, 0, table.region(device)};
  }
  return target;
}

// Only near devices deliver whole sets of sums. See merge_from_afar for the others.
void ScatterPlan::plan_anywhere(Target& target) const {
  const ArrayState* array = target.use->array;
  for (const DeviceId to : group_.local_ids()) {
    Holder& owner = target.holders[to];
    owner.reach = array != nullptr ? Interval{0, array->rows()} : owner.own;
    if (array == nullptr && !group_.is_compact()) {
      if (to == group_.first_local()) owner.inbox_rows = owner.own.size();
      continue;
    }
    for (const DeviceId from : group_.near_ids(to)) {
      if (from == to) continue;
      target.deliveries.push_back({from, owner.own, to, owner.inbox_rows});
      owner.inbox_rows += owner.own.size();
    }
    owner.merges.push_back({{0, owner.inbox_rows}, owner.own});
  }
}

// A halo exchange, backwards.
void ScatterPlan::plan_halos(Target& target) const {
  const ArrayState& array = *target.use->array;
  for (const DeviceId device : group_.local_ids()) {
    target.holders[device].reach = array.reach_on(device);
  }
  for (const RowMove& move : plan_halo(array.partition(), array.halo(), group_.local_devices())) {
    if (group_.is_local(move.from)) {
      Holder& owner = target.holders[move.from];
      const Index next = std::exchange(owner.inbox_rows, owner.inbox_rows + move.rows.size());
      target.deliveries.push_back({move.to, move.rows_there, move.from, next});
      owner.merges.push_back({{next, owner.inbox_rows}, move.rows});
    } else if (group_.is_local(move.to)) {
      target.deliveries.push_back({move.to, move.rows_there, move.from});
    }
  }
}

// A ghost exchange, backwards.
void ScatterPlan::plan_ghosts(Target& target) const {
  const auto& plan = static_cast<const GhostPlan&>(*group_.resources().at(target.use->spec.plan));
  plan.require_fits(*target.use->array, fmt::format("kernel '{}'", label_));
  for (const DeviceId device : group_.local_ids()) {
    Holder& holder = target.holders[device];
    holder.ghosts = plan.ghost_count(device);
    holder.inbox_rows = plan.on(device).sent_count;
    holder.merges.push_back(
        {{0, plan.on(device).sent_count}, {}, whole(plan.on(device).sent_rows)});
  }
  for (const GhostPlan::Link& link : plan.links()) {
    const Index first_ghost = target.use->array->partition().rows_of(link.reader).end;
    target.deliveries.push_back({link.reader,
                                 {first_ghost + link.slots.begin, first_ghost + link.slots.end},
                                 link.owner,
                                 link.sent.begin});
  }
}

void ScatterPlan::place(DeviceId device) {
  const auto sum_bytes = [&](const Target& target) {
    const Holder& holder = target.holders[device];
    return (holder.reach.size() + holder.ghosts) * target.layout.row_bytes();
  };
  const auto inbox_bytes = [&](const Target& target) {
    return target.holders[device].inbox_rows * target.layout.row_bytes();
  };
  Index all_sums = 0;
  Index all_inboxes = 0;
  for (const Target& target : targets_) {
    all_sums += sum_bytes(target);
    all_inboxes += inbox_bytes(target);
  }
  const Region room = group_.scratch().sums(device, all_sums + all_inboxes);
  if (all_sums > 0) group_.emit(zero_operation({device}, room.part(0, all_sums)));

  Index next_sums = 0;
  Index next_inbox = all_sums;
  for (Target& target : targets_) {
    Holder& holder = target.holders[device];
    holder.sums = target.layout;
    holder.sums.first_row = holder.reach.begin;
    holder.sums.words = room.part(next_sums, sum_bytes(target));
    holder.inbox = room.part(next_inbox, inbox_bytes(target));
    next_sums += holder.sums.words.size();
    next_inbox += holder.inbox.size();

    target.use->sums[device.index] = {{holder.sums.words.data(), holder.reach, holder.sums.words}};
  }
}

TeamSums ScatterPlan::share(DeviceId device, int bytes, Index items) const {
  // A table that crowds out other teams must be added to often, and hold a fair part of the sums.
  constexpr Index fewest_items_an_element = 8;
  constexpr Index smallest_part = 4;
  const auto elements_of = [&](const Target* target) {
    const Holder& holder = target->holders[device];
    return (holder.reach.size() + holder.ghosts) * target->layout.row_size;
  };
  std::vector<const Target*> by_size;
  by_size.reserve(targets_.size());
  for (const Target& target : targets_) by_size.push_back(&target);
  std::ranges::stable_sort(by_size, {}, elements_of);

  TeamSums shared;
  for (const Target* target : by_size) {
    const Index elements = elements_of(target);
    const RowSums& sums = target->holders[device].sums;
    const int each =
        sums.is_real ? RealTable::element_words : static_cast<int>(sums.element_bytes / 4);
    const int room = items >= fewest_items_an_element * elements
                         ? std::min(bytes, TeamSums::most_bytes)
                         : std::min(bytes, most_team_memory);
    const int first = std::max(shared.words, RealTable::reserved_words);
    const Index held = std::min<Index>(elements, (room / 4 - first) / each);
    if (held <= 0 || held * smallest_part < elements || shared.count == TeamSums::most) continue;
    const TeamWindow window{static_cast<std::uint16_t>(first), static_cast<std::uint16_t>(held)};
    target->use->sums[device.index].team = window;
    shared.targets[shared.count++] = {reinterpret_cast<AtomicWord*>(sums.words.data()), window,
                                      each};
    shared.words = first + static_cast<int>(held) * each;
  }
  return shared;
}

Grid scatter_grid(GridWork work, int sms) {
  // No load moves above an addition, so several items at once would only cost registers.
  work.is_anchored = false;
  Block block = usual_block(work, sms, Block::anchored_width);
  Grid grid(work, block);
  // Longer loops start less often, as long as each team still has many to even out its time.
  constexpr int deepest = 8;
  constexpr Index fewest_blocks_an_sm = 256;
  while (block.depth < deepest && grid.blocks() >= fewest_blocks_an_sm * std::max(sms, 1)) {
    block.depth *= 2;
    grid = Grid(work, block);
  }
  return grid;
}

std::vector<Transfer> ScatterPlan::transfers_of(const Target& target) const {
  const Index row_bytes = target.layout.row_bytes();
  std::vector<Transfer> transfers;
  for (const auto& [sender, rows, receiver, inbox_row] : target.deliveries) {
    const Index bytes = rows.size() * row_bytes;
    const Region from = group_.is_local(sender) ? target.holders[sender].sums.rows(rows)
                                                : group_.elsewhere(sender, bytes);
    const Region to = group_.is_local(receiver)
                          ? target.holders[receiver].inbox.part(inbox_row * row_bytes, bytes)
                          : group_.elsewhere(receiver, bytes);
    if (group_.is_compact()) {
      add_transfer(transfers, from, to);
    } else {
      transfers.push_back({from, {to}});
    }
  }
  return transfers;
}

void ScatterPlan::merge_from_afar(const std::string& label, const Target& target) const {
  if (group_.is_compact() || target.use->spec.mode != Mode::add_anywhere) return;
  PerDevice<RowSums> sums(group_.local_devices());
  for (const DeviceId device : group_.local_ids()) sums[device] = target.holders[device].sums;
  if (target.use->array != nullptr) {
    emit_far_sums(group_, label, target.use->array->partition(), sums);
  } else {
    emit_table_sums(group_, label, sums, target.holders[group_.first_local()].inbox);
  }
}

void ScatterPlan::deliver() const {
  for (const Target& target : targets_) {
    const std::string label = "scatter_add " + target.use->resource->name();
    const Index row_bytes = target.layout.row_bytes();
    group_.transfer(label, transfers_of(target));
    merge_from_afar(label, target);
    for (const DeviceId device : group_.local_ids()) {
      const Holder& holder = target.holders[device];
      for (const Merge& merge : holder.merges) {
        emit_merge(group_, label, holder.sums,
                   holder.inbox.part(merge.inbox_rows.begin * row_bytes,
                                     merge.inbox_rows.size() * row_bytes),
                   merge.rows, merge.listed);
      }
      emit_totals(group_, label, holder.sums, holder.own, holder.values);
    }
  }
}

}  // namespace pk::detail
