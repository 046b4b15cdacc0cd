#pragma once

#include <algorithm>
#include <vector>

#include <polykos/support/index.hpp>

// The order of every collective. The ranks are halved again and again, and then each half learns
// what its sibling knows, from the smallest up. Halves are consecutive ranks, so order is kept.
namespace pk::detail {

/// One rank's part in one round.
struct Halving {
  Interval own;
  Interval other;
  /// The rank of the other half that it hears.
  int from = 0;
  /// Those that hear it: one, or none or two where the halves differ in size.
  std::vector<int> to;

  bool is_lower() const { return own.begin < other.begin; }
  Interval both() const { return {lesser(own.begin, other.begin), greater(own.end, other.end)}; }
};

inline Index middle_of(Interval ranks) { return ranks.begin + ranks.size() / 2; }

/// At most ceil(log2(size)) rounds, from the smallest halves to those of all ranks.
inline std::vector<Halving> halvings_of(int rank, int size) {
  std::vector<Halving> rounds;
  for (Interval all{0, size}; all.size() > 1; all = rounds.back().own) {
    const Interval lower{all.begin, middle_of(all)};
    const Interval upper{lower.end, all.end};
    // The upper half's last rank may have no opposite. A different rank serves it in each round.
    const Index spare = std::ssize(rounds) % lower.size();
    const bool is_lower = rank < lower.end;
    Halving& round = rounds.emplace_back();
    round.own = is_lower ? lower : upper;
    round.other = is_lower ? upper : lower;
    const Index place = rank - round.own.begin;
    const bool has_opposite = place < round.other.size();
    round.from = static_cast<int>(round.other.begin + (has_opposite ? place : spare));
    if (has_opposite) round.to.push_back(round.from);
    if (round.other.size() > round.own.size() && place == spare) {
      round.to.push_back(static_cast<int>(upper.end) - 1);
    }
  }
  std::ranges::reverse(rounds);
  return rounds;
}

}  // namespace pk::detail
