// Merges up to eight sorted runs in one pass. Every so many keys of each run is a sample, and every
// so many samples, in their merged order, start a tile, which a team merges in shared memory.
#include <polykos/particles/detail/items.hpp>
#include <polykos/particles/detail/row_kernels.hpp>
#include <polykos/particles/detail/sort_kernels.hpp>

namespace pk::detail {

template <class Key>
struct SortedRuns {
  static constexpr int most = most_merged_runs;
  /// The host's are small, so that small arrays have several tiles.
  static constexpr LocalRow sample_gap = Team::size == 1 ? 8 : 512 / sizeof(Key);
  static constexpr LocalRow tile_samples = sizeof(Key) == 4 ? 12 : 20;
  /// A tile may also hold all but one of the keys that follow an earlier sample of each run.
  static constexpr LocalRow most_tile_keys = (tile_samples + most) * sample_gap;

  const Key* keys;
  /// Runs that are missing are empty.
  LocalRow bounds[most + 1];
  /// For each tile, its first row in each run.
  LocalRow* tile_starts;

  POLYKOS_FUNCTION LocalRow samples_of(int run) const {
    return (bounds[run + 1] - bounds[run] + sample_gap - 1) / sample_gap;
  }
};

template <class Key>
struct FindTiles : SortedRuns<Key> {
  using Runs = SortedRuns<Key>;

  POLYKOS_FUNCTION void operator()(Index item) const {
    auto sample = static_cast<LocalRow>(item);
    LocalRow row = 0;
    POLYKOS_UNROLL()
    for (int run = 0; run < Runs::most; ++run) {
      // Beyond its own run it has wrapped around.
      if (sample < this->samples_of(run)) row = this->bounds[run] + sample * Runs::sample_gap;
      sample -= this->samples_of(run);
    }
    const Key key = load_read_only(this->keys + row);
    LocalRow firsts[Runs::most];
    LocalRow before[Runs::most];
    POLYKOS_UNROLL()
    for (int run = 0; run < Runs::most; ++run) {
      firsts[run] = this->bounds[run];
      before[run] = this->samples_of(run);
    }
    count_before(row, key, firsts, Runs::sample_gap, before);
    LocalRow place = 0;
    POLYKOS_UNROLL()
    for (int run = 0; run < Runs::most; ++run) place += before[run];
    if (place % Runs::tile_samples != 0) return;

    // The tile starts after each run's last earlier sample, and no later than at its next.
    POLYKOS_UNROLL()
    for (int run = 0; run < Runs::most; ++run) {
      const LocalRow next = firsts[run] + before[run] * Runs::sample_gap;
      if (before[run] > 0) firsts[run] = next - Runs::sample_gap + 1;
      before[run] = lesser(next, this->bounds[run + 1]) - firsts[run];
    }
    count_before(row, key, firsts, 1, before);
    LocalRow* starts = this->tile_starts + Index{place / Runs::tile_samples} * Runs::most;
    POLYKOS_UNROLL()
    for (int run = 0; run < Runs::most; ++run) starts[run] = firsts[run] + before[run];
  }

  /// Of each run's `counts` keys, which lie `gap` apart, leaves the number that come before this
  /// row's. The searches go in step, so that their loads overlap.
  POLYKOS_FUNCTION void count_before(LocalRow row, Key key, const LocalRow (&firsts)[Runs::most],
                                     LocalRow gap, LocalRow (&counts)[Runs::most]) const {
    LocalRow step = 1;
    LocalRow found[Runs::most] = {};
    POLYKOS_UNROLL()
    for (int run = 0; run < Runs::most; ++run) {
      while (2 * step <= counts[run]) step *= 2;
    }
    for (; step > 0; step /= 2) {
      LocalRow others[Runs::most];
      Key keys_there[Runs::most];
      POLYKOS_UNROLL()
      for (int run = 0; run < Runs::most; ++run) {
        const LocalRow last = found[run] + step - 1;
        others[run] = last < counts[run] ? firsts[run] + last * gap : row;
        keys_there[run] = load_read_only(this->keys + others[run]);
      }
      POLYKOS_UNROLL()
      for (int run = 0; run < Runs::most; ++run) {
        const bool is_before =
            keys_there[run] < key || (keys_there[run] == key && others[run] < row);
        found[run] += is_before ? step : 0;
      }
    }
    POLYKOS_UNROLL()
    for (int run = 0; run < Runs::most; ++run) counts[run] = found[run];
  }
};

template <class Key>
struct MergeTiles : SortedRuns<Key> {
  using Runs = SortedRuns<Key>;
  /// The keys that a lane merges in one go. It is odd, so that the lanes write to different banks.
  static constexpr int per_lane = 7;

  /// Null if the values are the rows' numbers.
  const LocalRow* values;
  Key* to_keys;
  /// Null if there are none.
  LocalRow* to_values;
  Index tiles;
  int runs;

  struct Tile {
    Key keys[Runs::most_tile_keys];
    LocalRow values[Runs::most_tile_keys];
  };

  POLYKOS_FUNCTION void operator()(const Team& team) const {
    Tile* tile = Team::shared<Tile, 2>();
    Tile* other = tile + 1;
    int* edges = Team::shared<int, Runs::most + 1, MergeTiles>();
    LocalRow* firsts = Team::shared<LocalRow, Runs::most + 1, MergeTiles>();
    if (team.lane() == 0) place_runs(team.rank(), edges, firsts);
    Team::barrier();
    const int total = edges[Runs::most];
    for (int begin = team.lane(); begin < total; begin += Team::size * per_lane) {
      load_places(*tile, edges, firsts, begin);
    }
    Team::barrier();
    for (int width = 1; width < runs; width *= 2) {
      for (int begin = team.lane() * per_lane; begin < total; begin += Team::size * per_lane) {
        merge_places(*other, *tile, edges, width, begin, lesser(begin + per_lane, total));
      }
      Tile* merged = other;
      other = tile;
      tile = merged;
      Team::barrier();
    }
    const LocalRow first = firsts[Runs::most];
    for (int k = team.lane(); k < total; k += Team::size) {
      to_keys[first + k] = tile->keys[k];
      if (to_values != nullptr) to_values[first + k] = tile->values[k];
    }
  }

  /// The last of `firsts` is the tile's first row once it is merged.
  POLYKOS_FUNCTION void place_runs(Index tile, int* edges, LocalRow* firsts) const {
    const LocalRow* starts = this->tile_starts + tile * Runs::most;
    LocalRow merged = this->bounds[0];
    int edge = 0;
    POLYKOS_UNROLL()
    for (int run = 0; run < Runs::most; ++run) {
      const LocalRow first = load_read_only(starts + run);
      const LocalRow end =
          tile + 1 < tiles ? load_read_only(starts + Runs::most + run) : this->bounds[run + 1];
      firsts[run] = first;
      edges[run] = edge;
      edge += static_cast<int>(end - first);
      merged += first - this->bounds[run];
    }
    edges[Runs::most] = edge;
    firsts[Runs::most] = merged;
  }

  /// Fills a lane's places from `begin` on. No test lies between its loads, so they overlap.
  POLYKOS_FUNCTION void load_places(Tile& tile, const int* edges, const LocalRow* firsts,
                                    int begin) const {
    const int total = edges[Runs::most];
    Key own_keys[per_lane];
    LocalRow own_values[per_lane];
    POLYKOS_UNROLL()
    for (int k = 0; k < per_lane; ++k) {
      const int place = lesser(begin + k * Team::size, total - 1);
      const int run = run_at(edges, place);
      const LocalRow row = firsts[run] + (place - edges[run]);
      own_keys[k] = load_read_only(this->keys + row);
      own_values[k] = values == nullptr ? row : load_read_only(values + row);
    }
    POLYKOS_UNROLL()
    for (int k = 0; k < per_lane; ++k) {
      if (begin + k * Team::size >= total) break;
      tile.keys[begin + k * Team::size] = own_keys[k];
      tile.values[begin + k * Team::size] = own_values[k];
    }
  }

  POLYKOS_FUNCTION static int run_at(const int* edges, int k) {
    int run = 0;
    POLYKOS_UNROLL()
    for (int step = Runs::most / 2; step > 0; step /= 2) run += edges[run + step] <= k ? step : 0;
    return run;
  }

  /// Fills places [next, end) with their part of the merges of pairs of `width` runs.
  POLYKOS_FUNCTION static void merge_places(Tile& to, const Tile& from, const int* edges, int width,
                                            int next, int end) {
    while (next < end) {
      const int run = run_at(edges, next) & -(2 * width);
      const int left_end = edges[run + width];
      const int right_end = edges[run + 2 * width];
      // So far, `left` and `right` have always added up to this.
      const int both = next + left_end;
      int left = first_not(greater(edges[run], both - right_end), lesser(left_end, next),
                           [&](int k) { return from.keys[k] <= from.keys[both - k - 1]; });
      int right = both - left;
      // A tile is never full, so there is a key behind each run.
      Key left_key = from.keys[left];
      Key right_key = from.keys[right];
      for (const int last = lesser(end, right_end); next < last; ++next) {
        const bool takes_left = right == right_end || (left < left_end && left_key <= right_key);
        const int taken = takes_left ? left : right;
        to.keys[next] = takes_left ? left_key : right_key;
        to.values[next] = from.values[taken];
        const Key following = from.keys[taken + 1];
        left += takes_left ? 1 : 0;
        right += takes_left ? 0 : 1;
        left_key = takes_left ? following : left_key;
        right_key = takes_left ? right_key : following;
      }
    }
  }
};

namespace {

template <class Key>
void merge_as(GroupState& group, const std::string& label, const Pairs& to, const Pairs& from,
              bool numbers_rows, std::span<const Index> bounds, const Region& room) {
  using Runs = SortedRuns<Key>;
  const DeviceId device = room.device();
  const auto count = static_cast<int>(bounds.size()) - 1;
  std::vector<Access> accesses;
  Runs runs{access<const Key>(from.keys, Usage::read, accesses),
            {},
            access<LocalRow>(room, Usage::write, accesses)};
  for (int run = 0; run <= Runs::most; ++run) {
    runs.bounds[run] = static_cast<LocalRow>(bounds[lesser(run, count)]);
  }
  Index samples = 0;
  for (int run = 0; run < count; ++run) samples += runs.samples_of(run);
  emit_items(group, device, label + " (tiles)", accesses, samples, FindTiles<Key>{runs});

  const bool has_values = to.values.buffer != nullptr;
  const MergeTiles<Key> kernel{
      runs,
      has_values && !numbers_rows ? access<const LocalRow>(from.values, Usage::read, accesses)
                                  : nullptr,
      access<Key>(to.keys, Usage::write, accesses),
      has_values ? access<LocalRow>(to.values, Usage::write, accesses) : nullptr,
      divide_up(samples, Runs::tile_samples),
      count};
  emit_teams(group, {device}, label, std::move(accesses), kernel.tiles, kernel);
}

}  // namespace

void emit_run_merge(GroupState& group, const std::string& label, KeyType type, const Pairs& to,
                    const Pairs& from, bool numbers_rows, std::span<const Index> bounds,
                    const Region& room) {
  const auto merge = type.bytes == 4 ? merge_as<std::uint32_t> : merge_as<std::uint64_t>;
  merge(group, label, to, from, numbers_rows, bounds, room);
}

}  // namespace pk::detail
