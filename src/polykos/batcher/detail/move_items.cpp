#include <cstdint>

#include <polykos/backend/launch_teams.hpp>
#include <polykos/batcher/detail/layout.hpp>

namespace pk::detail {

/// Moves records between a batch, where they are side by side, and their pinned slots.
struct MoveRecords {
  struct alignas(16) Word {
    std::uint64_t halves[2];
  };
  static constexpr int piece_words = 256;
  /// Enough to fill the link. More would only keep other kernels off the SMs.
  static constexpr Index most_teams = 256;

  Records in_batch;
  Records pinned;
  Records slots;
  Index count;
  bool is_upload;

  POLYKOS_FUNCTION Index words() const { return pinned.stride / Index{sizeof(Word)}; }
  POLYKOS_FUNCTION Index pieces_each() const { return divide_up(words(), piece_words); }
  POLYKOS_FUNCTION Index teams() const { return lesser(count * pieces_each(), Index{most_teams}); }

  POLYKOS_FUNCTION void operator()(const Team& team) const {
    for (Index piece = team.rank(); piece < count * pieces_each(); piece += most_teams) {
      const auto [item, part] = divide_teams(piece, pieces_each());
      Word* const on_host = pinned.at<Word>(*slots.at<Index>(item));
      Word* const on_device = in_batch.at<Word>(item);
      const Word* const from = is_upload ? on_host : on_device;
      Word* const to = is_upload ? on_device : on_host;
      const Index end = lesser(words(), (part + 1) * piece_words);
      for (Index word = part * piece_words + team.lane(); word < end; word += Team::size) {
        to[word] = from[word];
      }
    }
  }
};

void gather_inputs(const Space& space, const std::string& label, const BatchMemory& batch,
                   Records pinned, Records slots) {
  const MoveRecords move{batch.inputs, pinned, slots, batch.count, true};
  launch_teams(instance_of(space), label, move.teams(), move);
}

void scatter_outputs(const Space& space, const std::string& label, const BatchMemory& batch,
                     Records pinned) {
  const Records slots{batch.inputs.first + offsetof(ItemHeader, slot), batch.inputs.stride};
  const MoveRecords move{batch.outputs, pinned, slots, batch.count, false};
  launch_teams(instance_of(space), label, move.teams(), move);
}

}  // namespace pk::detail
