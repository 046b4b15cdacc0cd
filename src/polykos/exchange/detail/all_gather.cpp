#include <string>
#include <vector>

#include <polykos/comm/detail/collectives.hpp>
#include <polykos/exchange/exchange.hpp>

namespace pk::detail {
namespace {

/// Fills the replicas. In each round between ranks, a rank passes on all that it has so far.
class Replication {
 public:
  explicit Replication(const ArrayState& array) : array_(array), group_(array.group_state()) {}

  void run() const {
    const std::string label = "all_gather " + array_.name();
    std::vector<Transfer> transfers;
    for (const DeviceId device : group_.local_ids()) {
      transfers.push_back(
          {array_.shards().own_region(device), places_here(array_.partition().rows_of(device))});
    }
    for (const Halving& round : halvings(group_.ranks())) {
      add_round(round, transfers);
      group_.transfer(label, transfers);
      transfers.clear();
    }
    if (!transfers.empty()) group_.transfer(label, transfers);
    // Too many local devices for every pair to have a copy get the first one's replica.
    const auto others = std::span(group_.local_ids()).subspan(holders().size());
    if (others.empty()) return;
    Transfer all{array_.replica_region(group_.first_local(), {0, array_.rows()}), {}};
    for (const DeviceId device : others)
      all.to.push_back(array_.replica_region(device, {0, array_.rows()}));
    group_.transfer(label, {&all, 1});
  }

 private:
  std::span<const DeviceId> holders() const { return group_.near_ids(group_.first_local()); }

  std::vector<Region> places_here(Interval rows) const {
    std::vector<Region> places;
    for (const DeviceId holder : holders()) {
      places.push_back(array_.replica_region(holder, rows));
    }
    return places;
  }

  /// Like `here`, on another rank.
  Region on_rank(int rank, Region here) const {
    const DeviceId device{static_cast<int>(group_.devices_of({rank, rank + 1}).begin)};
    here.buffer = group_.elsewhere(device, here.buffer->size()).buffer;
    return here;
  }

  /// The rows that a half sends. One rank sends its shards themselves, so that their chunks can
  /// leave while later ones are computed.
  std::vector<Interval> pieces_of(Interval half) const {
    const Interval devices = group_.devices_of(half);
    const auto rows_of = [&](Index device) {
      return array_.partition().rows_of({static_cast<int>(device)});
    };
    if (half.size() > 1) return {{rows_of(devices.begin).begin, rows_of(devices.end - 1).end}};
    std::vector<Interval> pieces;
    for (Index device = devices.begin; device < devices.end; ++device) {
      pieces.push_back(rows_of(device));
    }
    return pieces;
  }

  void add_round(const Halving& round, std::vector<Transfer>& transfers) const {
    if (round.own.size() > 1) {
      transfers.push_back(
          {array_.replica_region(group_.first_local(), pieces_of(round.own)[0]), {}});
    }
    for (Transfer& transfer : transfers) {
      for (const int rank : round.to) transfer.to.push_back(on_rank(rank, transfer.from));
    }
    for (const Interval rows : pieces_of(round.other)) {
      const std::vector<Region> places = places_here(rows);
      transfers.push_back({on_rank(round.from, places.front()), places});
    }
  }

  const ArrayState& array_;
  GroupState& group_;
};

}  // namespace

void all_gather(ArrayState& array) {
  array.group_state().note({"all_gather", {array.as_argument()}});
  array.replicas();
  if (array.has_replicas()) Replication(array).run();
  array.mark_replicas_fresh();
}

}  // namespace pk::detail
