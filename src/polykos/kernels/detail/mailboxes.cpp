#include <algorithm>
#include <bit>
#include <cstdint>
#include <map>
#include <utility>

#include <polykos/comm/detail/collectives.hpp>
#include <polykos/kernels/detail/mailboxes.hpp>

namespace pk::detail {
namespace {

/// So many rounds of messages pass between two joins. A join costs a kernel and a wait, but without
/// one, each round's messages are twice as long as the last one's.
int rounds_between_joins(Index box_bytes) {
  constexpr Index most_bytes = Index{256} << 10;
  const auto boxes = std::clamp<Index>(most_bytes / std::max<Index>(box_bytes, 1), 2, 32);
  return std::countr_zero(std::bit_floor<std::uint64_t>(boxes));
}

void add_parts(Interval ranks, int halvings, std::vector<Index>& ends) {
  if (halvings == 0 || ranks.size() == 1) return ends.push_back(ranks.end);
  add_parts({ranks.begin, middle_of(ranks)}, halvings - 1, ends);
  add_parts({middle_of(ranks), ranks.end}, halvings - 1, ends);
}

}  // namespace

Mailboxes::Mailboxes(GroupState& group, const Partition& partition, const Tiling& tiling,
                     Index fixed_bytes, Index tile_bytes)
    : group_(group), partition_(partition), tiling_(tiling), tile_bytes_(tile_bytes) {
  local_.reserve(group.local_ids().size());
  for (const DeviceId device : group.local_ids()) {
    const Index begin = local_.empty() ? first_tile(device.index) : local_.back().tiles.end;
    local_.push_back({{}, {begin, first_tile(device.index + 1)}});
  }
  if (group.is_compact()) {
    for (const DeviceId device : group.ids()) {
      Mailbox& box = local_[device.index];
      const Place place{device, !group.router().is_reachable_by_all(device)};
      box.region = group.scratch().mailbox(place, fixed_bytes + box.tiles.size() * tile_bytes);
    }
  } else if (tile_bytes > 0) {
    place_tiles();
  } else {
    place_subtrees(fixed_bytes);
  }
  list(last_boxes(), table_);
}

Index Mailboxes::first_tile(Index device) const {
  if (device == 0) return 0;
  return tiling_.tiles_of(partition_.rows_of({static_cast<int>(device) - 1})).end;
}

Index Mailboxes::first_tile_of_rank(Index rank) const {
  return first_tile(group_.devices_of({0, rank}).end);
}

Region Mailboxes::pinned(Index bytes) const {
  return group_.scratch().mailbox({group_.first_local(), true}, bytes);
}

void Mailboxes::place_tiles() {
  const Region all = pinned(tiling_.count() * tile_bytes_);
  for (Mailbox& box : local_) {
    box.region = all.part(box.tiles.begin * tile_bytes_, box.tiles.size() * tile_bytes_);
  }
  stages_.push_back({halvings(group_.ranks()), {}, {{all, {0, tiling_.count()}}}});
}

void Mailboxes::place_subtrees(Index box_bytes) {
  if (std::ssize(local_) > max_near_devices) {
    std::vector<Mailbox>& boxes = stages_.emplace_back().boxes;
    for (Index first = 0; first < std::ssize(local_); first += max_near_devices) {
      const Index end = std::min(first + max_near_devices, std::ssize(local_));
      boxes.push_back({{}, {local_[first].tiles.begin, local_[end - 1].tiles.end}});
    }
  }
  // Stages are counted from the whole job down, so that all ranks cut the rounds alike.
  const int most = rounds_between_joins(box_bytes);
  for (auto left = halvings(group_.ranks()); !left.empty();) {
    Stage& stage = stages_.emplace_back();
    stage.rounds = left.first((left.size() - 1) % most + 1);
    left = left.subspan(stage.rounds.size());
    stage.ranks = {stage.rounds.back().both().begin};
    add_parts(stage.rounds.back().both(), most, stage.ranks);
    for (std::size_t part = 0; part + 1 < stage.ranks.size(); ++part) {
      stage.boxes.push_back(
          {{}, {first_tile_of_rank(stage.ranks[part]), first_tile_of_rank(stage.ranks[part + 1])}});
    }
  }

  Index count = std::ssize(local_);
  for (const Stage& stage : stages_) count += std::ssize(stage.boxes);
  const Region all = pinned(count * box_bytes);
  Index next = 0;
  for (Mailbox& box : local_) box.region = all.part(next++ * box_bytes, box_bytes);
  for (Stage& stage : stages_) {
    for (Mailbox& box : stage.boxes) box.region = all.part(next++ * box_bytes, box_bytes);
  }
  // A rank's only device writes where the messages start.
  if (local_.size() == 1) local_.front() = own_box(stages_.front());
}

const Mailboxes::Mailbox& Mailboxes::own_box(const Stage& stage) const {
  const auto next = std::ranges::upper_bound(stage.ranks, group_.ranks().rank());
  return stage.boxes[next - stage.ranks.begin() - 1];
}

void Mailboxes::list(std::span<const Mailbox> boxes, MailboxTable& table) {
  table.first_tile[0] = static_cast<int>(boxes.front().tiles.begin);
  for (const Mailbox& box : boxes) {
    table.boxes[table.devices] = box.region.data();
    table.first_tile[++table.devices] = static_cast<int>(box.tiles.end);
  }
}

std::vector<Access> Mailboxes::reads_of(std::span<const Mailbox> boxes) {
  std::vector<Access> accesses;
  accesses.reserve(boxes.size() + 4);
  for (const Mailbox& box : boxes) accesses.push_back({box.region, Usage::read});
  return accesses;
}

void Mailboxes::emit_rounds(const std::string& label, const Stage& stage,
                            const std::function<Index(Index)>& offset_of) const {
  if (stage.rounds.empty()) return;
  std::map<Index, Index> offsets;
  for (const Halving& round : stage.rounds) {
    for (const Index rank : {round.own.begin, round.own.end, round.other.begin, round.other.end}) {
      offsets.emplace(rank, offset_of(rank));
    }
  }
  Region all = stage.boxes.front().region;
  all.bytes.end = stage.boxes.back().region.bytes.end;
  // The rounds belong to the ranks, which it holds.
  HostWork work{[ranks = group_.ranks(), rounds = stage.rounds, bytes = all.data(),
                 offsets = std::move(offsets)] {
    gather_in_rounds(ranks, rounds, bytes, [&](Index rank) { return offsets.at(rank); });
  }};
  group_.emit({{group_.first_local()}, label, {{all, Usage::write}}, std::move(work)});
}

void Mailboxes::share_tiles(const std::string& label) const {
  if (stages_.empty()) return;
  emit_rounds(label, stages_.front(),
              [this](Index rank) { return first_tile_of_rank(rank) * tile_bytes_; });
}

void Mailboxes::share_subtrees(const std::string& label, const Join& join) const {
  const auto join_into = [&](const Mailbox& to, std::span<const Mailbox> some) {
    MailboxTable table;
    list(some, table);
    join(table, reads_of(some), to.region);
  };
  std::span<const Mailbox> known = local_;
  for (const Stage& stage : stages_) {
    if (stage.rounds.empty()) {
      for (const Mailbox& box : stage.boxes) {
        const auto some = known.first(std::min<std::size_t>(known.size(), max_near_devices));
        join_into(box, some);
        known = known.subspan(some.size());
      }
    } else {
      if (known.size() > 1) join_into(own_box(stage), known);
      emit_rounds(label, stage, [&](Index rank) {
        const auto part = std::ranges::lower_bound(stage.ranks, rank) - stage.ranks.begin();
        return part * stage.boxes.front().region.size();
      });
    }
    known = stage.boxes;
  }
}

}  // namespace pk::detail
