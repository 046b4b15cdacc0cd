#pragma once

#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <polykos/backend/detail/halving.hpp>
#include <polykos/comm/ranks.hpp>

// What all ranks do together, in a number of rounds that grows as the logarithm of theirs. It is
// built on `exchange`, which notices a rank that has ended, and which traces and counters see.
namespace pk::detail {

/// This rank's.
std::span<const Halving> halvings(const Ranks& ranks);

/// After these rounds, every rank in the last one's halves has the bytes of all of them. Those of a
/// half start at `offset_of` its first rank.
void gather_in_rounds(const Ranks& ranks, std::span<const Halving> rounds, std::byte* bytes,
                      const std::function<Index(Index rank)>& offset_of);

struct Said {
  int rank = 0;
  Ranks::Bytes bytes;
};
/// The bytes of the lowest rank that gives any.
std::optional<Said> first_said(const Ranks& ranks, std::span<const std::byte> own);
std::string first_text(const Ranks& ranks, std::string_view own);

/// An amount for each of some ranks.
using Amounts = std::map<int, Index>;

/// Tells each rank in `outgoing` its amount, and returns what ranks have told this one. Amounts of
/// zero are left out. The news is relayed, so a rank needs no message from those with none for it.
Amounts announce(const Ranks& ranks, const Amounts& outgoing);

/// Moves items whose amounts both sides know. They lie one rank's after another's.
void exchange_items(const Ranks& ranks, Index item_bytes, const Amounts& outgoing,
                    const std::byte* from, const Amounts& incoming, std::byte* to);

}  // namespace pk::detail
