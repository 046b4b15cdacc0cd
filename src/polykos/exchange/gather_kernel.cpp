#include <cstdint>
#include <utility>

#include <polykos/exchange/gather.hpp>
#include <polykos/exchange/owners.hpp>
#include <polykos/kernels/emit.hpp>

namespace pk::detail {

template <class Word>
struct GatherKernel {
  Owners owners;
  Index source_rows;
  Index row_words;
  Index first_position = 0;
  Index words = 0;
  Word* to = nullptr;
  const Index* indices = nullptr;
  IndexReport* report = nullptr;
  int site = 0;
  const Word* shards[max_devices] = {};

  POLYKOS_FUNCTION void operator()(const Team& team) const {
    const Index word = team.rank() * Team::size + team.lane();
    if (word >= words) return;
    const Index row = row_words == 1 ? word : word / row_words;
    const Index wanted = indices[row];
    if (wanted < 0 || wanted >= source_rows) {
      report->file_listed(site, first_position + row, wanted, source_rows);
      return;
    }
    const int owner = owners.of(wanted);
    to[word] = shards[owner][(wanted - owners.first_row[owner] - row) * row_words + word];
  }
};

template <class Word>
struct PackKernel {
  Index first_row;
  Index row_words;
  Index words;
  Word* to;
  const Word* shard;
  const Index* rows;

  POLYKOS_FUNCTION void operator()(const Team& team) const {
    const Index word = team.rank() * Team::size + team.lane();
    if (word >= words) return;
    const Index k = row_words == 1 ? word : word / row_words;
    to[word] = shard[(rows[k] - first_row - k) * row_words + word];
  }
};

namespace {

template <class Visit>
void with_word_for(Index row_bytes, const Visit& visit) {
  if (row_bytes % 8 == 0) return visit(std::uint64_t{});
  return row_bytes % 4 == 0 ? visit(std::uint32_t{}) : visit(std::uint8_t{});
}

template <class Word>
void pack_words(const std::string& label, const Region& to, const ArrayState& from,
                const Region& rows) {
  const DeviceId device = to.buffer->place().device;
  std::vector<Access> accesses;
  const PackKernel<Word> kernel{
      from.partition().rows_of(device).begin,
      from.row_bytes() / Index{sizeof(Word)},
      to.size() / Index{sizeof(Word)},
      access<Word>(to, Usage::write, accesses),
      access<const Word>(from.shards().own_region(device), Usage::read, accesses),
      access<const Index>(rows, Usage::read, accesses)};
  // Like the copies that follow, it runs in a loop that has stopped too, so that the ghosts are
  // as fresh as the host takes them to be.
  from.group_state().emit(
      {{device}, label, std::move(accesses), Work([label, kernel](const Space& space) {
         launch_teams(space, label, divide_up(kernel.words, Team::size), kernel);
       })});
}

template <class Word>
void gather_words(const ArrayState& to, ArrayState& from, const ArrayState& indices) {
  GroupState& group = to.group_state();
  const std::string label = "gather " + to.name();
  for (const DeviceId source : group.ids()) {
    const Region shard = from.shards().own_region(source);
    if (shard.size() == 0 || group.router().is_reachable_by_all(source)) continue;
    group.emit(
        copy_operation({source, Lane::download}, label, whole(from.pinned_copy(source)), shard));
  }
  for (const DeviceId device : group.ids()) {
    const Region out = to.shards().own_region(device);
    if (out.size() == 0) continue;
    std::vector<Access> accesses;
    GatherKernel<Word> kernel{
        Owners(from.partition()),
        from.rows(),
        to.row_bytes() / Index{sizeof(Word)},
        to.partition().rows_of(device).begin,
        out.size() / Index{sizeof(Word)},
        access<Word>(out, Usage::write, accesses),
        access<const Index>(indices.shards().own_region(device), Usage::read, accesses),
        group.checker().report(),
        group.checker().site(indices.name(), from.name(), Fault::listed)};
    for (const DeviceId source : group.ids()) {
      const Region shard = from.shards().own_region(source);
      if (shard.size() == 0) continue;
      const bool is_direct = group.router().route(device, source) == Route::peer;
      kernel.shards[source.index] = access<const Word>(
          is_direct ? shard : whole(from.pinned_copy(source)), Usage::read, accesses);
    }
    emit_teams(group, {device}, label, std::move(accesses), divide_up(kernel.words, Team::size),
               kernel);
  }
}

}  // namespace

void emit_gather(ArrayState& to, ArrayState& from, const ArrayState& indices) {
  with_word_for(to.row_bytes(), [&]<class Word>(Word) { gather_words<Word>(to, from, indices); });
}

void emit_pack(const std::string& label, const Region& to, const ArrayState& from,
               const Region& rows) {
  if (to.size() == 0) return;
  with_word_for(from.row_bytes(),
                [&]<class Word>(Word) { pack_words<Word>(label, to, from, rows); });
}

}  // namespace pk::detail
