#include <cstdint>

#include <polykos/backend/detail/wide_word.hpp>
#include <polykos/backend/execution_space.hpp>
#include <polykos/backend/launch_teams.hpp>

namespace pk::detail {

/// Copies words, or zeroes them if `from` is null.
template <class Word>
struct MoveWords {
  static constexpr int per_lane = 4;
  Word* to;
  const Word* from;
  Index count;

  POLYKOS_FUNCTION void operator()(const Team& team) const {
    const Index first = team.rank() * (Team::size * per_lane) + team.lane();
    Word words[per_lane] = {};
    POLYKOS_UNROLL(per_lane)
    for (Index k = 0; k < per_lane; ++k) {
      if (from != nullptr && first + k * Team::size < count)
        words[k] = from[first + k * Team::size];
    }
    POLYKOS_UNROLL(per_lane)
    for (Index k = 0; k < per_lane; ++k) {
      if (first + k * Team::size < count) to[first + k * Team::size] = words[k];
    }
  }
};

template <class Word>
struct MoveBoxes {
  struct Part {
    PlacedBox placed;
    Index run_words = 0;
    Index words = 0;
    /// The teams of this part and of those before it.
    Index teams_end = 0;
  };
  Part parts[PlacedBox::most_at_once];

  POLYKOS_FUNCTION void operator()(const Team& team) const {
    int which = 0;
    while (team.rank() >= parts[which].teams_end) ++which;
    const Part& part = parts[which];
    const Index word = (part.teams_end - 1 - team.rank()) * Team::size + team.lane();
    if (word >= part.words) return;
    const Index run = part.run_words == 1 ? word : word / part.run_words;
    const Index in_run = word - run * part.run_words;
    const BoxCopy::Offsets at = part.placed.box.offsets_of(run);
    reinterpret_cast<Word*>(static_cast<std::byte*>(part.placed.to) + at.to)[in_run] =
        reinterpret_cast<const Word*>(static_cast<const std::byte*>(part.placed.from) +
                                      at.from)[in_run];
  }
};

/// For boxes that are single runs, and so long that a word for each thread cannot keep up.
template <class Word>
struct MoveRuns {
  MoveWords<Word> runs[PlacedBox::most_at_once];
  /// The teams of each run and of those before it.
  Index teams_end[PlacedBox::most_at_once];

  POLYKOS_FUNCTION void operator()(const Team& team) const {
    int which = 0;
    while (team.rank() >= teams_end[which]) ++which;
    const MoveWords<Word> run = runs[which];
    run(Team(team.rank() - (which > 0 ? teams_end[which - 1] : 0), team.lane()));
  }
};

namespace {

bool are_long_runs(std::span<const PlacedBox> boxes) {
  constexpr Index fewest_bytes = Index{1} << 20;
  Index bytes = 0;
  for (const PlacedBox& placed : boxes) {
    if (placed.box.axis_count > 0) return false;
    bytes += placed.box.run_bytes;
  }
  return bytes >= fewest_bytes;
}

template <class Word>
void move_runs(const Space& space, const std::string& label, std::span<const PlacedBox> boxes) {
  MoveRuns<Word> kernel{};
  Index teams = 0;
  for (std::size_t which = 0; which < boxes.size(); ++which) {
    const auto& [to, from, box] = boxes[which];
    const Index words = box.run_bytes / Index{sizeof(Word)};
    kernel.runs[which] = {static_cast<Word*>(to), static_cast<const Word*>(from), words};
    teams += divide_up(words, Index{Team::size} * MoveWords<Word>::per_lane);
    kernel.teams_end[which] = teams;
  }
  launch_teams(instance_of(space), label, teams, kernel);
}

template <class Word>
bool move_boxes_if_aligned(const Space& space, const std::string& label,
                           std::span<const PlacedBox> boxes) {
  constexpr Index word = sizeof(Word);
  MoveBoxes<Word> kernel{};
  Index teams = 0;
  for (std::size_t which = 0; which < boxes.size(); ++which) {
    const auto& [to, from, box] = boxes[which];
    auto bits = reinterpret_cast<std::uintptr_t>(to) | reinterpret_cast<std::uintptr_t>(from) |
                box.run_bytes;
    for (const BoxCopy::Axis& axis : box.axes) bits |= axis.to_stride | axis.from_stride;
    if (bits % word != 0) return false;
    teams += divide_up(box.bytes() / word, Team::size);
    kernel.parts[which] = {boxes[which], box.run_bytes / word, box.bytes() / word, teams};
  }
  if (are_long_runs(boxes)) {
    move_runs<Word>(space, label, boxes);
  } else {
    launch_teams(instance_of(space), label, teams, kernel);
  }
  return true;
}

template <class Word>
bool move_if_aligned(const Space& space, const std::string& label, void* to, const void* from,
                     std::size_t bytes) {
  const auto bits =
      reinterpret_cast<std::uintptr_t>(to) | reinterpret_cast<std::uintptr_t>(from) | bytes;
  if (bits % sizeof(Word) != 0) return false;
  const auto count = static_cast<Index>(bytes / sizeof(Word));
  launch_teams(instance_of(space), label,
               divide_up(count, Index{Team::size} * MoveWords<Word>::per_lane),
               MoveWords<Word>{static_cast<Word*>(to), static_cast<const Word*>(from), count});
  return true;
}

template <class Byte>
using Bytes = Kokkos::View<Byte*, Kokkos::LayoutRight, MemorySpace, Kokkos::MemoryUnmanaged>;

}  // namespace

// Under CUDA this is a cudaMemcpyDefault copy, which finds each side's place from its address.
void KokkosSpace::copy(const std::string& label, void* to, const void* from,
                       std::size_t bytes) const {
  Kokkos::Profiling::pushRegion(label);
  Kokkos::deep_copy(instance_, Bytes<char>(static_cast<char*>(to), bytes),
                    Bytes<const char>(static_cast<const char*>(from), bytes));
  Kokkos::Profiling::popRegion();
}

void KokkosSpace::copy_by_kernel(const std::string& label, void* to, const void* from,
                                 std::size_t bytes) const {
  if (move_if_aligned<WideWord>(*this, label, to, from, bytes)) return;
  if (move_if_aligned<std::uint32_t>(*this, label, to, from, bytes)) return;
  move_if_aligned<std::uint8_t>(*this, label, to, from, bytes);
}

void KokkosSpace::copy_boxes(const std::string& label, std::span<const PlacedBox> boxes) const {
  if (move_boxes_if_aligned<WideWord>(*this, label, boxes)) return;
  if (move_boxes_if_aligned<std::uint64_t>(*this, label, boxes)) return;
  if (move_boxes_if_aligned<std::uint32_t>(*this, label, boxes)) return;
  move_boxes_if_aligned<std::uint8_t>(*this, label, boxes);
}

void KokkosSpace::zero(const std::string& label, void* to, std::size_t bytes) const {
  const std::size_t bulk = bytes / sizeof(WideWord) * sizeof(WideWord);
  copy_by_kernel(label, to, nullptr, bulk);
  copy_by_kernel(label, static_cast<char*>(to) + bulk, nullptr, bytes - bulk);
}

}  // namespace pk::detail
