#include <cstdint>
#include <utility>

#include <polykos/exchange/detail/owners.hpp>
#include <polykos/exchange/gather.hpp>
#include <polykos/kernels/detail/emit.hpp>

namespace pk::detail {

template <class Word>
struct GatherKernel {
  Owners owners;
  Index source_rows;
  RowLayout layout;
  /// The rows of each shard, counted from its first, that can be read now.
  Interval part;
  Index first_position = 0;
  Index words = 0;
  Word* to = nullptr;
  const Index* indices = nullptr;
  IndexReport* report = nullptr;
  int site = 0;
  const Word* shards[max_devices] = {};
  Index pitches[max_devices] = {};

  POLYKOS_FUNCTION void operator()(const Team& team) const {
    const Index word = team.rank() * Team::size + team.lane();
    if (word >= words) return;
    const Index row = layout.row_size == 1 ? word : word / layout.row_size;
    const Index wanted = indices[row];
    if (wanted < 0 || wanted >= source_rows) {
      report->file_listed(site, first_position + row, wanted, source_rows);
      return;
    }
    const int owner = owners.of(wanted);
    const Index in_part = wanted - owners.first_row[owner] - part.begin;
    if (in_part < 0 || in_part >= part.size()) return;
    const Index item = word - row * layout.row_size;
    const RowLayout there{layout.row_size, layout.run_size, pitches[owner]};
    to[layout.offset(row, item)] = shards[owner][there.offset(in_part, item)];
  }
};

template <class Word>
struct PackKernel {
  Index first_row;
  RowLayout layout;
  Index words;
  Word* to;
  const Word* shard;
  const Index* rows;

  POLYKOS_FUNCTION void operator()(const Team& team) const {
    const Index word = team.rank() * Team::size + team.lane();
    if (word >= words) return;
    const Index k = layout.row_size == 1 ? word : word / layout.row_size;
    to[word] = shard[layout.offset(rows[k] - first_row, word - k * layout.row_size)];
  }
};

namespace {

template <class Visit>
void with_word_for(const ArrayState& array, const Visit& visit) {
  const Index run_bytes = array.shape().run_size() * array.element_bytes();
  if (run_bytes % 8 == 0) return visit(std::uint64_t{});
  return run_bytes % 4 == 0 ? visit(std::uint32_t{}) : visit(std::uint8_t{});
}

template <class Word>
void pack_words(const std::string& label, const Region& to, const ArrayState& from,
                const Region& rows) {
  const DeviceId device = to.buffer->place().device;
  std::vector<Access> accesses;
  const PackKernel<Word> kernel{
      from.partition().rows_of(device).begin,
      row_layout(from.shards().own_region(device), from.row_bytes(), sizeof(Word)),
      to.size() / Index{sizeof(Word)},
      access<Word>(to, Usage::write, accesses),
      access<const Word>(from.shards().own_region(device), Usage::read, accesses),
      access<const Index>(rows, Usage::read, accesses)};
  // Like the copies that follow, it runs in a loop that has stopped too, so that the ghosts are
  // as fresh as the host takes them to be.
  from.group_state().emit(
      {{device}, label, std::move(accesses), Work([label, kernel](const Space& space) {
         launch_teams(instance_of(space), label, divide_up(kernel.words, Team::size), kernel);
       })});
}

template <class Word>
void gather_words(const ArrayState& to, ArrayState& from, const ArrayState& indices,
                  Interval part) {
  GroupState& group = to.group_state();
  const std::string label = "gather " + to.name();
  std::vector<Region> parts;
  std::vector<Region> pinned(group.size());
  for (const DeviceId source : group.ids()) {
    const Interval own = from.partition().rows_of(source);
    const Region& shard = parts.emplace_back(from.shards().region(
        source, own.intersection({own.begin + part.begin, own.begin + part.end})));
    if (shard.size() == 0 || group.router().is_reachable_by_all(source)) continue;
    pinned[source.index] = from.pinned_copy(source, shard.total_size());
    group.emit(planes_operation({source, Lane::download}, label, pinned[source.index], shard));
  }
  group.share(label, pinned);
  for (const DeviceId device : group.ids()) {
    const Region out = to.shards().own_region(device);
    if (out.size() == 0) continue;
    std::vector<Access> accesses;
    GatherKernel<Word> kernel{
        Owners(from.partition()),
        from.rows(),
        row_layout(out, to.row_bytes(), sizeof(Word)),
        part,
        to.partition().rows_of(device).begin,
        out.total_size() / Index{sizeof(Word)},
        access<Word>(out, Usage::write, accesses),
        access<const Index>(indices.shards().own_region(device), Usage::read, accesses),
        group.checker().report(),
        group.checker().site(indices.name(), from.name(), Fault::listed)};
    for (const DeviceId source : group.ids()) {
      const Region& shard = parts[source.index];
      if (shard.size() == 0) continue;
      const bool is_direct = group.router().route(device, source) == Route::peer;
      kernel.shards[source.index] =
          access<const Word>(is_direct ? shard : pinned[source.index], Usage::read, accesses);
      kernel.pitches[source.index] = (is_direct ? shard.pitch : shard.size()) / Index{sizeof(Word)};
    }
    emit_teams(group, {device}, label, std::move(accesses), divide_up(kernel.words, Team::size),
               kernel);
  }
}

}  // namespace

void emit_gather(ArrayState& to, ArrayState& from, const ArrayState& indices) {
  GroupState& group = to.group_state();
  Index longest = 1;
  for (const DeviceId device : group.ids()) {
    longest = greater(longest, from.partition().rows_of(device).size());
  }
  // No rank may hold the whole array, so between ranks it passes by a part at a time.
  const Index part_bytes = group.is_simulated() ? 4096 : Staging::largest_chunk;
  const Index rows =
      group.spans_ranks() ? divide_up(part_bytes, greater<Index>(to.row_bytes(), 1)) : longest;
  for (Index first = 0; first < longest; first += rows) {
    with_word_for(to, [&]<class Word>(Word) {
      gather_words<Word>(to, from, indices, {first, first + rows});
    });
  }
}

void emit_pack(const std::string& label, const Region& to, const ArrayState& from,
               const Region& rows) {
  if (to.size() == 0) return;
  with_word_for(from, [&]<class Word>(Word) { pack_words<Word>(label, to, from, rows); });
}

}  // namespace pk::detail
