#include <algorithm>
#include <bit>
#include <cstring>
#include <tuple>

#include <polykos/particles/detail/row_kernels.hpp>
#include <polykos/particles/detail/sort_kernels.hpp>
#include <polykos/particles/detail/splitters.hpp>

namespace pk::detail {
namespace {

/// The element-wise sum over the ranks below `end`.
std::vector<Index> sum_over_ranks(const Ranks& ranks, const std::vector<Index>& own, int end) {
  const std::vector<Index> all = ranks.all_gather<Index>(own);
  std::vector<Index> sum(own.size());
  for (std::size_t k = 0; k < end * own.size(); ++k) sum[k % own.size()] += all[k];
  return sum;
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
        undecided_(devices_.size(), std::vector<Interval>(cuts_)) {}

  /// For each of this rank's devices, the end of the rows that it sends to each but the last.
  std::vector<std::vector<Index>> ends() {
    while (!narrow()) {
    }
    std::vector<Index> ties(cuts_);
    for (const std::vector<Interval>& rows : undecided_) {
      for (Index cut = 0; cut < cuts_; ++cut) ties[cut] += rows[cut].size();
    }
    std::vector<Index> earlier = sum_over_ranks(group_.ranks(), ties, group_.ranks().rank());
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
  int bits_a_round() const {
    constexpr int probe_bits = 14;
    if (group_.is_simulated()) return 4;
    const int cut_bits = static_cast<int>(std::bit_width(static_cast<unsigned>(cuts_)));
    return std::clamp(probe_bits - cut_bits, 2, 11);
  }

  Regions probe(Index each) const {
    const Index prefix_bytes = cuts_ * Index{sizeof(std::uint64_t)};
    const Index count_bytes = cuts_ * each * Index{sizeof(LocalRow)};
    Regions counts;
    for (const DeviceId device : devices_) {
      Carver pinned(group_.router().staging().next(device, prefix_bytes + count_bytes + 256));
      const Region prefixes = pinned.take(prefix_bytes);
      group_.executor().await(prefixes, Usage::write);
      std::memcpy(prefixes.data(), prefixes_.data(), prefix_bytes);
      counts.push_back(pinned.take(count_bytes));
      emit_probes(group_, label_, type_, keys_.shards().own_region(device), prefixes, shift_,
                  counts.back());
    }
    // An error that an earlier kernel left must wait until the arrays agree again.
    for (const Region& own : counts) group_.executor().await(own, Usage::read);
    return counts;
  }

  /// Returns whether only equal keys are left to decide.
  bool narrow() {
    const int bits = std::min(shift_, bits_a_round());
    shift_ -= bits;
    const Index each = Index{1} << bits;
    const Regions counts = probe(each);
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
      for (Index k = 0; k < cuts_ * each; ++k) totals.push_back(own_total(k));
      totals = sum_over_ranks(group_.ranks(), totals, group_.ranks().size());
    }
    const auto total = [&](Index k) { return totals.empty() ? own_total(k) : totals[k]; };

    bool is_exact = true;
    for (Index cut = 0; cut < cuts_; ++cut) {
      const Index first = cut * each;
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
      is_exact = is_exact && total(found) == target(cut);
    }
    return is_exact || shift_ == 0;
  }

  std::string label_;
  const ArrayState& keys_;
  KeyType type_;
  GroupState& group_;
  std::vector<DeviceId> devices_;
  Index cuts_;
  /// A cut's key is its prefix plus less than 2^shift.
  int shift_;
  std::vector<std::uint64_t> prefixes_;
  /// How many keys are less than each prefix.
  std::vector<Index> below_;
  /// For each device and cut, the rows whose keys are in that range.
  std::vector<std::vector<Interval>> undecided_;
};

/// Adds those that other ranks send to this one.
void announce_shipments(const GroupState& group, Shipments& shipments) {
  std::vector<Shipments> leaving(group.ranks().size());
  for (const Shipment& shipment : shipments) {
    if (!group.is_local(shipment.to)) leaving[group.info(shipment.to).rank].push_back(shipment);
  }
  std::vector<std::span<const std::byte>> parts;
  parts.reserve(leaving.size());
  for (const Shipments& some : leaving) parts.push_back(std::as_bytes(std::span(some)));
  for (const Ranks::Bytes& part : group.ranks().all_to_all(parts)) {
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
  std::vector<Index> received(group.size());
  for (Shipment& shipment : shipments) {
    shipment.slot = received[shipment.to.index];
    received[shipment.to.index] += shipment.sent.size();
  }
  return shipments;
}

}  // namespace pk::detail
