#pragma once

#include <polykos/array/detail/team_table.hpp>
#include <polykos/backend/detail/wide_team.hpp>

namespace pk::detail {

/// The sums that each team keeps in shared memory, and where it hands them in. Every lane of the
/// team makes each call.
struct TeamSums {
  struct Target {
    AtomicWord* sums = nullptr;
    TeamWindow window;
    int element_words = 0;

    POLYKOS_FUNCTION bool is_real() const { return element_words == RealTable::element_words; }
  };
  static constexpr int most = 4;
  /// As far as a TeamWindow reaches.
  static constexpr int most_bytes = 256 << 10;
  Target targets[most];
  int count = 0;
  int words = 0;

  int bytes() const { return words * int{sizeof(unsigned)}; }

  POLYKOS_FUNCTION void clear(const WideTeam& team) const {
    POLYKOS_UNROLL(1)
    for (unsigned word = team.lane; word < static_cast<unsigned>(words); word += team.size) {
      team_words()[word] = 0;
    }
    lanes::barrier();
  }

  /// For a whole warp, whose lanes it also brings together again after their slow paths.
  POLYKOS_FUNCTION bool needs_renewing() const {
    return lanes::ballot(count > 0 && atomic_load(team_words()) != 0) != 0;
  }

  /// This and `hand_in` follow a barrier.
  POLYKOS_FUNCTION void renew(const WideTeam& team) const {
    POLYKOS_UNROLL(1)
    for (int k = 0; k < count; ++k) {
      if (!targets[k].is_real()) continue;
      POLYKOS_UNROLL(1)
      for (unsigned element = team.lane; element < targets[k].window.elements;
           element += team.size) {
        RealTable(targets[k].window, element).renew();
      }
    }
    if (team.lane == 0) *team_words() = 0;
    lanes::barrier();
  }

  POLYKOS_FUNCTION void hand_in(const WideTeam& team) const {
    POLYKOS_UNROLL(1)
    for (int k = 0; k < count; ++k) {
      const Target& target = targets[k];
      const unsigned each = target.is_real() ? RealTable::counts : 1;
      POLYKOS_UNROLL(1)
      for (unsigned word = team.lane; word < each * target.window.elements; word += team.size) {
        if (target.is_real()) {
          const unsigned which = word % RealTable::counts;
          RealTable(target.window, word / RealTable::counts)
              .hand_in(which, target.sums + word - which);
        } else if (const AtomicWord total =
                       IntegerTable{target.window}.total(word, target.element_words > 1)) {
          atomic_fetch_add(target.sums + word, total);
        }
      }
    }
  }
};

}  // namespace pk::detail
