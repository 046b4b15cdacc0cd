#include <cstdint>
#include <utility>

#include <polykos/exchange/detail/far_rows.hpp>
#include <polykos/exchange/detail/owners.hpp>
#include <polykos/exchange/gather.hpp>
#include <polykos/kernels/detail/emit.hpp>

namespace pk::detail {

template <class Word>
struct GatherKernel {
  Owners owners;
  Index source_rows;
  RowLayout layout;
  Index first_position = 0;
  Index words = 0;
  Word* to = nullptr;
  const Index* indices = nullptr;
  IndexReport* report = nullptr;
  int site = 0;
  const Word* shards[max_near_devices] = {};
  Index pitches[max_near_devices] = {};

  POLYKOS_FUNCTION void operator()(const Team& team) const {
    const Index word = team.rank() * Team::size + team.lane();
    if (word >= words) return;
    const Index row = layout.row_size == 1 ? word : word / layout.row_size;
    const Index wanted = indices[row];
    if (wanted < 0 || wanted >= source_rows) {
      report->file_listed(site, first_position + row, wanted, source_rows);
      return;
    }
    if (!owners.have(wanted)) return;
    const int owner = owners.of(wanted);
    const Index item = word - row * layout.row_size;
    const RowLayout there{layout.row_size, layout.run_size, pitches[owner]};
    to[layout.offset(row, item)] =
        shards[owner][there.offset(wanted - owners.first_row[owner], item)];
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

template <class Word>
struct RowCopyKernel {
  RowLayout layout;
  Index words;
  bool unpacks;
  Word* shard;
  Word* packed;
  const Index* pairs;

  POLYKOS_FUNCTION void operator()(const Team& team) const {
    const Index word = team.rank() * Team::size + team.lane();
    if (word >= words) return;
    const Index k = layout.row_size == 1 ? word : word / layout.row_size;
    const Index item = word - k * layout.row_size;
    Word& there = shard[layout.offset(pairs[2 * k], item)];
    Word& here = packed[pairs[2 * k + 1] * layout.row_size + item];
    if (unpacks) {
      there = here;
    } else {
      here = there;
    }
  }
};

namespace {

Index run_bytes_of(const ArrayState& array) {
  return array.shape().run_size() * array.element_bytes();
}

template <class Visit>
void with_word_for(Index run_bytes, const Visit& visit) {
  if (run_bytes % 8 == 0) return visit(std::uint64_t{});
  return run_bytes % 4 == 0 ? visit(std::uint32_t{}) : visit(std::uint8_t{});
}

template <class Word>
void pack_words(const std::string& label, const Region& to, const ArrayState& from,
                const Region& rows) {
  const DeviceId device = to.device();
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
void gather_words(const ArrayState& to, ArrayState& from, const ArrayState& indices) {
  GroupState& group = to.group_state();
  const std::string label = "gather " + to.name();
  PerDevice<Region> pinned(group.local_devices());
  for (const DeviceId source : group.local_ids()) {
    const Region shard = from.shards().own_region(source);
    if (shard.size() == 0 || group.router().is_reachable_from_near(source)) continue;
    pinned[source] = from.pinned_copy(source, shard.total_size());
    group.emit(planes_operation({source, Lane::download}, label, pinned[source], shard));
  }
  for (const DeviceId device : group.local_ids()) {
    const Region out = to.shards().own_region(device);
    if (out.size() == 0) continue;
    const Interval near = group.near(device);
    std::vector<Access> accesses;
    GatherKernel<Word> kernel{
        Owners(from.partition(), near),
        from.rows(),
        row_layout(out, to.row_bytes(), sizeof(Word)),
        to.partition().rows_of(device).begin,
        out.total_size() / Index{sizeof(Word)},
        access<Word>(out, Usage::write, accesses),
        access<const Index>(indices.shards().own_region(device), Usage::read, accesses),
        group.checker().report(),
        group.checker().site(indices.name(), from.name(), Fault::listed)};
    for (const DeviceId source : group.near_ids(device)) {
      const Region shard = from.shards().own_region(source);
      if (shard.size() == 0) continue;
      const bool is_direct = group.router().route(device, source) == Route::peer;
      const Index k = source.index - near.begin;
      kernel.shards[k] =
          access<const Word>(is_direct ? shard : pinned[source], Usage::read, accesses);
      kernel.pitches[k] = (is_direct ? shard.pitch : shard.size()) / Index{sizeof(Word)};
    }
    emit_teams(group, {device}, label, std::move(accesses), divide_up(kernel.words, Team::size),
               kernel);
  }
}

template <class Word>
void copy_row_words(const std::string& label, const LocalShards& shards, DeviceId device,
                    const Region& list, const Region& packed, const StopFlag* unpacking) {
  const bool unpacks = unpacking != nullptr;
  StopFlag stop = unpacks ? *unpacking : StopFlag{};
  const Region& shard = shards.regions[device];
  const RowLayout layout = row_layout(shard, shards.row_bytes, sizeof(Word));
  const RowCopyKernel<Word> kernel{
      layout,
      list.size() / Index{2 * sizeof(Index)} * layout.row_size,
      unpacks,
      access<Word>(shard, unpacks ? Usage::write : Usage::read, stop.accesses),
      access<Word>(packed, unpacks ? Usage::read : Usage::write, stop.accesses),
      access<const Index>(list, Usage::read, stop.accesses)};
  const int* flag = stop.flag;
  shards.group->emit(
      {{device}, label, std::move(stop.accesses), Work([label, kernel, flag](const Space& space) {
         launch_teams(instance_of(space), label, divide_up(kernel.words, Team::size), kernel, flag);
       })});
}

}  // namespace

void emit_gather(ArrayState& to, ArrayState& from, const ArrayState& indices) {
  with_word_for(run_bytes_of(to), [&]<class Word>(Word) { gather_words<Word>(to, from, indices); });
}

void emit_row_copies(const std::string& label, const LocalShards& shards, DeviceId device,
                     const Region& list, const Region& packed, const StopFlag* unpacking) {
  with_word_for(shards.run_bytes, [&]<class Word>(Word) {
    copy_row_words<Word>(label, shards, device, list, packed, unpacking);
  });
}

void emit_pack(const std::string& label, const Region& to, const ArrayState& from,
               const Region& rows) {
  if (to.size() == 0) return;
  with_word_for(run_bytes_of(from),
                [&]<class Word>(Word) { pack_words<Word>(label, to, from, rows); });
}

}  // namespace pk::detail
