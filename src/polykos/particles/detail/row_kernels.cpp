#include <mutex>

#include <polykos/backend/detail/wide_word.hpp>
#include <polykos/kernels/reducers.hpp>
#include <polykos/particles/detail/items.hpp>
#include <polykos/particles/detail/row_kernels.hpp>

namespace pk::detail {

template <class Word>
struct CopyRows {
  static constexpr int per_lane = 4;
  Word* to;
  RowLayout to_layout;
  const Word* from;
  RowLayout from_layout;
  const LocalRow* picks;
  Index words;

  POLYKOS_FUNCTION void operator()(const Team& team) const {
    const Index first = team.rank() * (Team::size * per_lane) + team.lane();
    const Index row_size = to_layout.row_size;
    Word loaded[per_lane] = {};
    Index places[per_lane] = {};
    POLYKOS_UNROLL(per_lane)
    for (Index k = 0; k < per_lane; ++k) {
      const Index word = lesser(first + k * Team::size, words - 1);
      const Index row = row_size == 1 ? word : word / row_size;
      const Index item = word - row * row_size;
      places[k] = to_layout.offset(row, item);
      loaded[k] = from[from_layout.offset(picks == nullptr ? row : Index{picks[row]}, item)];
    }
    POLYKOS_UNROLL(per_lane)
    for (Index k = 0; k < per_lane; ++k) {
      if (first + k * Team::size < words) to[places[k]] = loaded[k];
    }
  }
};

struct CountUp {
  LocalRow* list;
  POLYKOS_FUNCTION void operator()(Index k) const { list[k] = static_cast<LocalRow>(k); }
};

struct SumCounts {
  using value_type = Index;
  Index* counts;
  Index last;
  Index* total;

  POLYKOS_FUNCTION void operator()(Index k, Index& sum, bool is_final) const {
    const Index own = k < last ? counts[k] : 0;
    if (is_final) counts[k] = sum;
    if (is_final && k == last) *total = sum;
    sum += own;
  }
};

struct ListPicks {
  LocalRow* picks;
  const Index* offsets;

  POLYKOS_FUNCTION void operator()(Index row) const {
    if (offsets[row + 1] > offsets[row]) picks[offsets[row]] = static_cast<LocalRow>(row);
  }
};

struct FindKeyRange {
  Index* range;
  const std::uint32_t* keys;
  Index rows;

  POLYKOS_FUNCTION void operator()(Index /*item*/) const {
    range[0] = rows == 0 ? 0 : Index{keys[0]};
    range[1] = rows == 0 ? 0 : Index{keys[rows - 1]} + 1;
  }
};

struct FindCellStarts {
  Index* starts;
  Index first_cell;
  const std::uint32_t* keys;
  Index rows;
  Index first_row;

  POLYKOS_FUNCTION void operator()(Index k) const {
    starts[k] = first_row + first_not<Index>(0, rows, [&](Index row) {
                  return Index{keys[row]} < first_cell + k;
                });
  }
};

struct FindMostRows {
  Index* most;
  const Index* starts;
  Index planes;
  Index plane_cells;
  Index span;

  POLYKOS_FUNCTION void operator()(const Team& team) const {
    Index own = 0;
    for (Index plane = team.lane(); plane < planes; plane += Team::size) {
      const Index end = lesser(plane + span, planes);
      own = greater(own, starts[end * plane_cells] - starts[plane * plane_cells]);
    }
    own = team.reduce(Max<Index>{}, own);
    if (team.lane() == 0) *most = own;
  }
};

namespace {

template <class Word>
bool copy_rows_if_aligned(const std::string& label, const ArrayState& array, const Region& to,
                          const Region& from, const Region& picks) {
  constexpr Index word = sizeof(Word);
  if (array.shape().run_size() * array.element_bytes() % word != 0) return false;
  std::vector<Access> accesses;
  const CopyRows<Word> kernel{
      access<Word>(to, Usage::write, accesses),
      row_layout(to, array.row_bytes(), word),
      access<const Word>(from, Usage::read, accesses),
      row_layout(from, array.row_bytes(), word),
      picks.buffer ? access<const LocalRow>(picks, Usage::read, accesses) : nullptr,
      to.total_size() / word};
  emit_teams(array.group_state(), {to.device()}, label, std::move(accesses),
             divide_up(kernel.words, Index{Team::size} * kernel.per_lane), kernel);
  return true;
}

}  // namespace

void emit_row_copy(const std::string& label, const ArrayState& array, const Region& to,
                   const Region& from, const Region& picks) {
  if (to.total_size() == 0) return;
  if (copy_rows_if_aligned<WideWord>(label, array, to, from, picks)) return;
  if (copy_rows_if_aligned<std::uint64_t>(label, array, to, from, picks)) return;
  if (copy_rows_if_aligned<std::uint32_t>(label, array, to, from, picks)) return;
  copy_rows_if_aligned<std::uint8_t>(label, array, to, from, picks);
}

void emit_count_up(GroupState& group, const std::string& label, const Region& list) {
  std::vector<Access> accesses;
  const CountUp body{access<LocalRow>(list, Usage::write, accesses)};
  emit_items(group, list.device(), label, std::move(accesses), count_of<LocalRow>(list), body);
}

void emit_offsets(GroupState& group, const std::string& label, const Region& counts,
                  const Region& total) {
  std::vector<Access> accesses;
  const SumCounts body{access<Index>(counts, Usage::write, accesses), count_of<Index>(counts) - 1,
                       access<Index>(total, Usage::write, accesses)};
  group.emit(
      {{counts.device()}, label, std::move(accesses), Work([label, body](const Space& space) {
         using Policy = Kokkos::RangePolicy<ExecutionSpace, Kokkos::IndexType<Index>>;
         const std::lock_guard turn(launch_turn);
         Kokkos::parallel_scan(label, Policy(instance_of(space), 0, body.last + 1), body);
       })});
}

void emit_picks(GroupState& group, const std::string& label, const Region& picks,
                const Region& offsets) {
  std::vector<Access> accesses;
  const ListPicks body{access<LocalRow>(picks, Usage::write, accesses),
                       access<const Index>(offsets, Usage::read, accesses)};
  emit_items(group, picks.device(), label, std::move(accesses), count_of<Index>(offsets) - 1, body);
}

void emit_key_range(GroupState& group, const std::string& label, const Region& range,
                    const Region& keys) {
  std::vector<Access> accesses;
  const FindKeyRange body{access<Index>(range, Usage::write, accesses),
                          access<const std::uint32_t>(keys, Usage::read, accesses),
                          count_of<std::uint32_t>(keys)};
  emit_items(group, keys.device(), label, std::move(accesses), 1, body);
}

void emit_cell_starts(GroupState& group, const std::string& label, const Region& starts,
                      Index first_cell, const Region& keys, Index first_row) {
  std::vector<Access> accesses;
  const FindCellStarts body{access<Index>(starts, Usage::write, accesses), first_cell,
                            access<const std::uint32_t>(keys, Usage::read, accesses),
                            count_of<std::uint32_t>(keys), first_row};
  emit_items(group, starts.device(), label, std::move(accesses), count_of<Index>(starts), body);
}

void emit_most_rows(GroupState& group, const std::string& label, const Region& most,
                    const Region& starts, Index plane_cells, Index span) {
  std::vector<Access> accesses;
  const FindMostRows kernel{access<Index>(most, Usage::write, accesses),
                            access<const Index>(starts, Usage::read, accesses),
                            (count_of<Index>(starts) - 1) / plane_cells, plane_cells, span};
  emit_teams(group, {starts.device()}, label, std::move(accesses), 1, kernel);
}

}  // namespace pk::detail
