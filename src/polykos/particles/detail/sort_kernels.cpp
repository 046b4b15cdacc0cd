#include <polykos/backend/detail/radix_sort.hpp>
#include <polykos/particles/detail/items.hpp>
#include <polykos/particles/detail/row_kernels.hpp>
#include <polykos/particles/detail/sort_kernels.hpp>

namespace pk::detail {

template <class Key>
struct Recode {
  static constexpr int per_lane = 4;
  static constexpr Key sign = Key{1} << (8 * sizeof(Key) - 1);
  static constexpr int fraction_bits = sizeof(Key) == 4 ? 23 : 52;
  static constexpr Key infinity = (sign - 1) >> fraction_bits << fraction_bits;
  static constexpr Key quiet_nan = infinity | Key{1} << (fraction_bits - 1);

  Key* keys;
  Index count;
  bool is_real;
  bool is_back;

  POLYKOS_FUNCTION Key recoded(Key key) const {
    if (!is_real) return key ^ sign;
    if (is_back) return (key & sign) != 0 ? key ^ sign : ~key;
    if ((key & ~sign) > infinity) return quiet_nan | sign;
    return key > sign ? ~key : key | sign;
  }

  POLYKOS_FUNCTION void operator()(const Team& team) const {
    const Index first = team.rank() * (Team::size * per_lane) + team.lane();
    Key loaded[per_lane] = {};
    POLYKOS_UNROLL(per_lane)
    for (Index k = 0; k < per_lane; ++k) {
      if (first + k * Team::size < count) loaded[k] = keys[first + k * Team::size];
    }
    POLYKOS_UNROLL(per_lane)
    for (Index k = 0; k < per_lane; ++k) {
      if (first + k * Team::size < count) keys[first + k * Team::size] = recoded(loaded[k]);
    }
  }
};

template <class Key>
struct ProbeKeys {
  const Key* keys;
  LocalRow rows;
  const std::uint64_t* prefixes;
  unsigned each;
  int shift;
  LocalRow* counts;

  POLYKOS_FUNCTION void operator()(Index item) const {
    const auto probe = static_cast<unsigned>(item);
    const std::uint64_t last =
        prefixes[probe / each] + (std::uint64_t{probe % each + 1} << shift) - 1;
    counts[probe] = first_not<LocalRow>(0, rows, [&](LocalRow row) { return keys[row] <= last; });
  }
};

namespace {

template <class Key>
void recode_as(GroupState& group, const std::string& label, KeyType type, const Region& keys,
               bool is_back) {
  std::vector<Access> accesses;
  const Recode<Key> kernel{access<Key>(keys, Usage::write, accesses), count_of<Key>(keys),
                           type.kind == KeyType::Kind::real, is_back};
  emit_teams(group, {keys.device()}, label, std::move(accesses),
             divide_up(kernel.count, Index{Team::size} * kernel.per_lane), kernel);
}

template <class Key>
void probe_as(GroupState& group, const std::string& label, const Region& keys,
              const Region& prefixes, int shift, const Region& counts) {
  std::vector<Access> accesses;
  const Index probes = count_of<LocalRow>(counts);
  const ProbeKeys<Key> body{access<const Key>(keys, Usage::read, accesses),
                            static_cast<LocalRow>(count_of<Key>(keys)),
                            access<const std::uint64_t>(prefixes, Usage::read, accesses),
                            static_cast<unsigned>(probes / count_of<std::uint64_t>(prefixes)),
                            shift,
                            access<LocalRow>(counts, Usage::write, accesses)};
  emit_items(group, keys.device(), label, std::move(accesses), probes, body);
}

}  // namespace

void emit_recoding(GroupState& group, const std::string& label, KeyType type, const Region& keys,
                   bool is_back) {
  if (type.kind == KeyType::Kind::unsigned_integer || keys.size() == 0) return;
  if (type.bytes == 4) return recode_as<std::uint32_t>(group, label, type, keys, is_back);
  recode_as<std::uint64_t>(group, label, type, keys, is_back);
}

void emit_radix_sort(GroupState& group, const std::string& label, KeyType type, const Pairs& pairs,
                     const Pairs& spare, const Region& room) {
  RadixSort sort{pairs.keys.size() / type.bytes, type.bytes, type.bits};
  if (sort.count < 2) return;
  std::vector<Access> accesses;
  sort.keys = access<std::byte>(pairs.keys, Usage::write, accesses);
  sort.spare_keys = access<std::byte>(spare.keys, Usage::write, accesses);
  sort.room = access<std::byte>(room, Usage::write, accesses);
  if (pairs.values.buffer) {
    sort.values = access<std::uint32_t>(pairs.values, Usage::write, accesses);
    sort.spare_values = access<std::uint32_t>(spare.values, Usage::write, accesses);
  }
  group.emit({{room.device()}, label, std::move(accesses), Work([label, sort](const Space& space) {
                radix_sort(space, label, sort);
              })});
}

void emit_probes(GroupState& group, const std::string& label, KeyType type, const Region& keys,
                 const Region& prefixes, int shift, const Region& counts) {
  if (type.bytes == 4) return probe_as<std::uint32_t>(group, label, keys, prefixes, shift, counts);
  probe_as<std::uint64_t>(group, label, keys, prefixes, shift, counts);
}

}  // namespace pk::detail
