#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <utility>

#include <polykos/comm/detail/collectives.hpp>
#include <polykos/support/error.hpp>

namespace pk {
namespace detail {
namespace {

void swap_with_other_half(const Ranks& ranks, const Halving& round, std::span<const std::byte> own,
                          std::span<std::byte> other) {
  std::vector<Outgoing> sends;
  sends.reserve(round.to.size());
  for (const int rank : round.to) sends.push_back({rank, own});
  const Incoming receive{round.from, other};
  exchange(ranks, sends, {&receive, 1});
}

struct Notice {
  int from = 0;
  int to = 0;
  Index amount = 0;
};

/// A few notices travel with their count, so that the usual round is one message.
struct FirstNotices {
  static constexpr std::size_t most = 7;
  std::uint64_t count = 0;
  Notice notices[most];
};

template <class T>
void pass_on(const Ranks& ranks, int to, std::span<T> sent, int from, std::span<T> received) {
  const Outgoing send{to, std::as_bytes(sent)};
  const Incoming receive{from, std::as_writable_bytes(received)};
  exchange(ranks, {&send, 1}, {&receive, 1});
}

std::vector<Notice> relay(const Ranks& ranks, int to, std::span<Notice> sent, int from) {
  FirstNotices out;
  FirstNotices in;
  out.count = sent.size();
  const std::size_t sent_first = std::min(sent.size(), FirstNotices::most);
  std::copy_n(sent.begin(), sent_first, out.notices);
  pass_on(ranks, to, std::span(&out, 1), from, std::span(&in, 1));
  std::vector<Notice> received(in.count);
  const std::size_t received_first = std::min(received.size(), FirstNotices::most);
  std::copy_n(in.notices, received_first, received.begin());
  pass_on(ranks, to, sent.subspan(sent_first), from, std::span(received).subspan(received_first));
  return received;
}

}  // namespace

void gather_in_rounds(const Ranks& ranks, std::span<const Halving> rounds, std::byte* bytes,
                      const std::function<Index(Index)>& offset_of) {
  const auto part_of = [&](Interval half) {
    return std::span(bytes + offset_of(half.begin), bytes + offset_of(half.end));
  };
  for (const Halving& round : rounds) {
    swap_with_other_half(ranks, round, part_of(round.own), part_of(round.other));
  }
}

void gather_equal_parts(const Ranks& ranks, std::span<std::byte> all) {
  const Index each = std::ssize(all) / ranks.size();
  gather_in_rounds(ranks, halvings(ranks), all.data(), [=](Index rank) { return rank * each; });
}

Ranks::Bytes gather_parts(const Ranks& ranks, std::span<const std::byte> own) {
  std::vector<Index> offsets = ranks.each(std::ssize(own));
  offsets.push_back(0);
  Index total = 0;
  for (Index& offset : offsets) total += std::exchange(offset, total);
  Ranks::Bytes all(total);
  std::ranges::copy(own, all.begin() + offsets[ranks.rank()]);
  gather_in_rounds(ranks, halvings(ranks), all.data(), [&](Index rank) { return offsets[rank]; });
  return all;
}

void join_in_order(const Ranks& ranks, std::span<std::byte> own, std::span<std::byte> other,
                   const std::function<void(bool is_own_first)>& join) {
  for (const Halving& round : halvings(ranks)) {
    swap_with_other_half(ranks, round, own, other);
    join(round.is_lower());
  }
}

std::optional<Said> first_said(const Ranks& ranks, std::span<const std::byte> own) {
  struct Offer {
    Index rank;
    Index size;
  };
  const Offer first =
      ranks.all_reduce(Offer{ranks.rank(), std::ssize(own)},
                       [](Offer low, Offer high) { return low.size > 0 ? low : high; });
  if (first.size == 0) return std::nullopt;
  Said said{static_cast<int>(first.rank), {own.begin(), own.end()}};
  said.bytes.resize(first.size);
  ranks.broadcast(said.bytes, said.rank);
  return said;
}

std::string first_text(const Ranks& ranks, std::string_view own) {
  const std::optional<Said> first = first_said(ranks, std::as_bytes(std::span(own)));
  if (!first) return {};
  return {reinterpret_cast<const char*>(first->bytes.data()), first->bytes.size()};
}

// Bruck's routing: in each round, a notice covers one binary digit of the distance that is left.
Amounts announce(const Ranks& ranks, const Amounts& outgoing) {
  const int own = ranks.rank();
  const int size = ranks.size();
  std::vector<Notice> held;
  for (const auto& [rank, amount] : outgoing) {
    if (amount > 0) held.push_back({own, rank, amount});
  }
  for (int hop = 1; hop < size; hop *= 2) {
    const auto leaving = std::partition(held.begin(), held.end(), [&](const Notice& notice) {
      return ((notice.to - own + size) % size & hop) == 0;
    });
    const std::vector<Notice> arrived =
        relay(ranks, (own + hop) % size, {leaving, held.end()}, (own - hop + size) % size);
    held.erase(leaving, held.end());
    held.insert(held.end(), arrived.begin(), arrived.end());
  }
  Amounts incoming;
  for (const Notice& notice : held) incoming[notice.from] = notice.amount;
  return incoming;
}

void exchange_items(const Ranks& ranks, Index item_bytes, const Amounts& outgoing,
                    const std::byte* from, const Amounts& incoming, std::byte* to) {
  const auto parcels_of = [&]<class Byte>(const Amounts& amounts, Byte* next,
                                          std::span<Byte>& own) {
    std::vector<Parcel<Byte>> parcels;
    for (const auto& [rank, amount] : amounts) {
      const std::span<Byte> bytes(next, amount * item_bytes);
      next += bytes.size();
      if (rank == ranks.rank()) {
        own = bytes;
      } else {
        parcels.push_back({rank, bytes});
      }
    }
    return parcels;
  };
  std::span<const std::byte> kept;
  std::span<std::byte> place_of_kept;
  exchange(ranks, parcels_of(outgoing, from, kept), parcels_of(incoming, to, place_of_kept));
  std::ranges::copy(kept, place_of_kept.begin());
}

}  // namespace detail

void Ranks::barrier() const {
  all_reduce(std::byte{}, [](std::byte lower, std::byte /*higher*/) { return lower; });
}

void Ranks::broadcast(std::span<std::byte> bytes, int root) const {
  detail::require_rank(*this, root, true);
  // Each half is told through one rank: the root in its own, and the first in any other.
  const auto teller_of = [root](detail::Interval half) {
    return half.contains({root, root + 1}) ? root : static_cast<int>(half.begin);
  };
  std::vector<detail::Outgoing> sends;
  for (const detail::Halving& round : detail::halvings(*this)) {
    if (teller_of(round.both()) != rank()) {
      const detail::Incoming receive{teller_of(round.both()), bytes};
      detail::exchange(*this, {}, {&receive, 1});
      break;
    }
    sends.insert(sends.begin(), {teller_of(round.other), bytes});
  }
  detail::exchange(*this, sends, {});
}

std::map<int, Ranks::Bytes> Ranks::exchange(
    const std::map<int, std::span<const std::byte>>& parts) const {
  std::map<int, Bytes> received;
  detail::Amounts sizes;
  std::vector<detail::Outgoing> sends;
  for (const auto& [other, bytes] : parts) {
    detail::require_rank(*this, other, true);
    if (other != rank()) {
      sizes[other] = std::ssize(bytes);
      sends.push_back({other, bytes});
    } else if (!bytes.empty()) {
      received[other].assign(bytes.begin(), bytes.end());
    }
  }
  std::vector<detail::Incoming> receives;
  for (const auto& [other, count] : detail::announce(*this, sizes)) {
    receives.push_back({other, received[other] = Bytes(count)});
  }
  detail::exchange(*this, sends, receives);
  return received;
}

std::vector<Ranks::Bytes> Ranks::all_to_all(
    const std::vector<std::span<const std::byte>>& parts) const {
  if (std::ssize(parts) != size()) {
    throw UsageError(fmt::format("all_to_all has {} parts for {} ranks", parts.size(), size()));
  }
  std::map<int, std::span<const std::byte>> filled;
  for (int other = 0; other < size(); ++other) {
    if (!parts[other].empty()) filled.emplace(other, parts[other]);
  }
  std::vector<Bytes> received(size());
  for (auto& [other, bytes] : exchange(filled)) received[other] = std::move(bytes);
  return received;
}

}  // namespace pk
