#include <algorithm>
#include <bit>
#include <cstring>
#include <map>
#include <numeric>
#include <tuple>
#include <utility>

#include <polykos/particles/detail/row_kernels.hpp>
#include <polykos/particles/detail/sort_kernels.hpp>
#include <polykos/particles/detail/splitters.hpp>

namespace pk::detail {
namespace {

struct RankSums {
  std::vector<Index> of_all;
  std::vector<Index> of_earlier;
};

/// Element by element, in a logarithmic number of messages.
RankSums sum_over_ranks(const Ranks& ranks, std::vector<Index> own) {
  std::vector<Index> other(own.size());
  std::vector<Index> earlier(own.size());
  join_in_order(ranks, std::as_writable_bytes(std::span(own)),
                std::as_writable_bytes(std::span(other)), [&](bool is_own_first) {
                  for (std::size_t k = 0; k < own.size(); ++k) {
                    own[k] += other[k];
                    earlier[k] += is_own_first ? 0 : other[k];
                  }
                });
  return {std::move(own), std::move(earlier)};
}

/// Narrows down, some bits at a time, the key at which each device's shard will end.
class SplitterSearch {
 public:
  SplitterSearch(const std::string& label, const ArrayState& keys, KeyType type)
      : label_(label + " (splitters)"),
        keys_(keys),
        type_(type),
        group_(keys.group_state()),
        devices_(keys.group().local_devices()),
        cuts_(group_.size() - 1),
        shift_(type.bits),
        prefixes_(cuts_),
        below_(cuts_),
        open_(cuts_),
        undecided_(devices_.size(), std::vector<Interval>(cuts_)) {
    std::iota(open_.begin(), open_.end(), 0);
  }

  /// For each of this rank's devices, the end of the rows that it sends to each but the last.
  std::vector<std::vector<Index>> ends() {
    while (!open_.empty() && shift_ > 0) narrow();
    std::vector<Index> ties(cuts_);
    for (const std::vector<Interval>& rows : undecided_) {
      for (Index cut = 0; cut < cuts_; ++cut) ties[cut] += rows[cut].size();
    }
    std::vector<Index> earlier = sum_over_ranks(group_.ranks(), ties).of_earlier;
    std::vector<std::vector<Index>> found;
    for (const std::vector<Interval>& rows : undecided_) {
      std::vector<Index>& own = found.emplace_back();
      for (Index cut = 0; cut < cuts_; ++cut) {
        const Index wanted = target(cut) - below_[cut] - earlier[cut];
        own.push_back(rows[cut].begin + std::clamp<Index>(wanted, 0, rows[cut].size()));
        earlier[cut] += rows[cut].size();
      }
    }
    return found;
  }

 private:
  Index target(Index cut) const { return keys_.partition().rows_of({static_cast<int>(cut)}).end; }

  /// A round takes a wait, so it asks as much as the devices answer in that time.
  int bits_a_round(std::size_t ranges) const {
    constexpr int probe_bits = 14;
    if (group_.is_simulated()) return 4;
    return std::clamp(probe_bits - static_cast<int>(std::bit_width(ranges)), 3, 11);
  }

  /// For each device, and `each` parts of the range that every prefix starts, its keys up to the
  /// part's end.
  std::vector<Region> probe(std::span<const std::uint64_t> prefixes, Index each) const {
    const auto prefix_bytes = static_cast<Index>(prefixes.size_bytes());
    const Index count_bytes = std::ssize(prefixes) * each * Index{sizeof(LocalRow)};
    std::vector<Region> counts;
    for (const DeviceId device : devices_) {
      WorkspaceParts pinned(
          group_.router().staging().next(device, prefix_bytes + count_bytes + 256));
      const Region asked = pinned.take(prefix_bytes);
      group_.executor().await(asked, Usage::write);
      std::memcpy(asked.data(), prefixes.data(), prefix_bytes);
      counts.push_back(pinned.take(count_bytes));
      emit_probes(group_, label_, type_, keys_.shards().own_region(device), asked, shift_,
                  counts.back());
    }
    // An error that an earlier kernel left must wait until the arrays agree again.
    for (const Region& own : counts) group_.executor().await(own, Usage::read);
    return counts;
  }

  void narrow() {
    // Cuts in one range share their probes.
    std::vector<std::uint64_t> ranges;
    for (const Index cut : open_) {
      if (ranges.empty() || ranges.back() != prefixes_[cut]) ranges.push_back(prefixes_[cut]);
    }
    const int bits = std::min(shift_, bits_a_round(ranges.size()));
    shift_ -= bits;
    const Index each = Index{1} << bits;
    const std::vector<Region> counts = probe(ranges, each);
    const auto count = [&](std::size_t device, Index probe) -> Index {
      return reinterpret_cast<const LocalRow*>(counts[device].data())[probe];
    };
    const auto own_total = [&](Index probe) {
      Index sum = 0;
      for (std::size_t device = 0; device < counts.size(); ++device) sum += count(device, probe);
      return sum;
    };
    std::vector<Index> totals;
    if (group_.spans_ranks()) {
      for (Index k = 0; k < std::ssize(ranges) * each; ++k) totals.push_back(own_total(k));
      totals = sum_over_ranks(group_.ranks(), std::move(totals)).of_all;
    }
    const auto total = [&](Index k) { return totals.empty() ? own_total(k) : totals[k]; };

    for (const Index cut : std::exchange(open_, {})) {
      const Index first =
          (std::ranges::lower_bound(ranges, prefixes_[cut]) - ranges.begin()) * each;
      Index found = first;
      for (Index step = each / 2; step > 0; step /= 2) {
        if (total(found + step - 1) < target(cut)) found += step;
      }
      prefixes_[cut] += static_cast<std::uint64_t>(found - first) << shift_;
      if (found > first) below_[cut] = total(found - 1);
      for (std::size_t device = 0; device < counts.size(); ++device) {
        if (found > first) undecided_[device][cut].begin = count(device, found - 1);
        undecided_[device][cut].end = count(device, found);
      }
      // With no keys below it, a cut needs no search.
      if (total(found) != target(cut) && target(cut) > 0) open_.push_back(cut);
    }
  }

  std::string label_;
  const ArrayState& keys_;
  KeyType type_;
  GroupState& group_;
  std::vector<DeviceId> devices_;
  Index cuts_;
  /// An open cut's key is its prefix plus less than 2^shift.
  int shift_;
  std::vector<std::uint64_t> prefixes_;
  /// How many keys are less than each prefix.
  std::vector<Index> below_;
  /// The cuts that still lie within their range of keys, and not at its end.
  std::vector<Index> open_;
  /// For each device and cut, the rows whose keys are in that range.
  std::vector<std::vector<Interval>> undecided_;
};

/// Adds those that other ranks send to this one.
void announce_shipments(const GroupState& group, Shipments& shipments) {
  std::map<int, Shipments> leaving;
  for (const Shipment& shipment : shipments) {
    if (!group.is_local(shipment.to)) leaving[group.rank_of(shipment.to)].push_back(shipment);
  }
  std::map<int, std::span<const std::byte>> parts;
  for (const auto& [rank, some] : leaving) parts[rank] = std::as_bytes(std::span(some));
  for (const auto& [rank, part] : group.ranks().exchange(parts)) {
    for (std::size_t done = 0; done < part.size(); done += sizeof(Shipment)) {
      std::memcpy(&shipments.emplace_back(), part.data() + done, sizeof(Shipment));
    }
  }
  std::ranges::sort(shipments, {}, [](const Shipment& shipment) {
    return std::tuple(shipment.from.index, shipment.to.index);
  });
}

}  // namespace

Shipments shipments_to_sort(const std::string& label, const ArrayState& keys, KeyType type) {
  const GroupState& group = keys.group_state();
  std::vector<std::vector<Index>> ends = SplitterSearch(label, keys, type).ends();
  Shipments shipments;
  for (const DeviceId from : keys.group().local_devices()) {
    std::vector<Index>& own = ends[from.index - group.first_local().index];
    own.push_back(keys.partition().rows_of(from).size());
    for (const DeviceId to : group.ids()) {
      const Interval sent{to.index == 0 ? 0 : own[to.index - 1], own[to.index]};
      if (!sent.empty()) shipments.push_back({from, sent, to});
    }
  }
  if (group.spans_ranks()) announce_shipments(group, shipments);
  PerDevice<Index> received(group.local_devices());
  for (Shipment& shipment : shipments) {
    shipment.slot = received[shipment.to];
    received[shipment.to] += shipment.sent.size();
  }
  return shipments;
}

}  // namespace pk::detail
