#include <bit>
#include <cstring>
#include <utility>

#include <polykos/array/detail/box_transfer.hpp>
#include <polykos/exchange/detail/halo_moves.hpp>
#include <polykos/field/detail/field_checks.hpp>
#include <polykos/field/detail/poison.hpp>
#include <polykos/kernels/detail/launch.hpp>

namespace pk::detail {
namespace {

std::vector<BoxMove> halo_moves_of(const ArrayState& array) {
  std::vector<BoxMove> moves;
  for (const auto& round :
       plan_box_halo(array.shape(), array.decomposition(), BoxHalo::of(array.halo(), array.shape()),
                     array.group_state().executor().local_devices())) {
    moves.insert(moves.end(), round.begin(), round.end());
  }
  return moves;
}

}  // namespace

// Claiming to write the region keeps each look in its place among the kernels.
void FieldChecks::emit(const Region& region, std::function<void()> work,
                       const Region& source) const {
  if (region.total_size() == 0) return;
  std::vector<Access> accesses{{region, Usage::write}};
  if (source.buffer) accesses.push_back({source, Usage::read});
  field_.group_state().emit({{region.device()},
                             "polykos check " + field_.name(),
                             std::move(accesses),
                             Work([work = std::move(work)](const Space& /*space*/) { work(); }),
                             /*is_check=*/true});
}

std::function<void()> FieldChecks::reporter(const std::string& kernel, Fault fault,
                                            Index row) const {
  IndexChecker& checker = field_.group_state().checker();
  return [row, report = checker.report(), site = checker.site(kernel, field_.name(), fault)] {
    report->file(site, IndexReport::row, row, {});
  };
}

// A corner is compared with a neighbour's halo, which an earlier round has poisoned if it is stale.
void FieldChecks::poison_stale_copies() const {
  const ArrayState& array = *field_.as_array();
  for (const BoxMove& move : halo_moves_of(array)) {
    if (!array.group_state().is_local(move.from) || !array.group_state().is_local(move.to))
      continue;
    const BoxPlace copies = array.shards().place(move.to, move.box_there);
    const BoxPlace owned = array.shards().place(move.from, move.box);
    const Index width = array.element_bytes();
    const BoxCopy runs = box_copy(move.box, copies.strides, owned.strides, width);
    const auto poison = [to = copies.region.data(), from = owned.region.data(), runs, width] {
      for (Index run = 0; run < runs.bytes() / runs.run_bytes; ++run) {
        std::byte* copy = to + runs.offsets_of(run).to;
        const std::byte* original = from + runs.offsets_of(run).from;
        for (Index at = 0; at < runs.run_bytes; at += width) {
          if (std::memcmp(copy + at, original + at, width) != 0) write_poison(copy + at, width);
        }
      }
    };
    emit(copies.region, poison, owned.region);
  }
}

void FieldChecks::watch(Watch given) {
  const auto watched = watches_.emplace_back(std::make_shared<Watch>(std::move(given)));
  emit(watched->region, [watched] {
    for (Watch::Part& part : watched->parts) part.before = part.checksum();
  });
}

void FieldChecks::watch_halos(const std::string& kernel) {
  const ArrayState& array = *field_.as_array();
  for (const BoxMove& move : halo_moves_of(array)) {
    if (!array.group_state().is_local(move.to)) continue;
    const Interval rows = move.box_there.rows();
    const Index count = array.shape().is_boxes() ? rows.size()
                        : array.is_flat()        ? array.partition().rule().family.unit
                                                 : 1;
    const Fault fault = array.shape().is_boxes() ? Fault::wrote_box_halo : Fault::wrote_halo;
    Watch watched{array.shards().place(move.to, move.box_there).region, {}};
    for (Index row = rows.begin; row < rows.end; row += count) {
      Box some = move.box_there;
      some.rows() = {row, lesser(row + count, rows.end)};
      watched.parts.push_back({array.checksum(move.to, some), reporter(kernel, fault, row)});
    }
    watch(std::move(watched));
  }
}

// A checksum of a whole field takes as long as a kernel, so later launches are only sampled. One
// rank of several sees too little to tell.
void FieldChecks::watch_own_rows(const std::string& kernel) {
  GroupState& group = field_.group_state();
  if (group.spans_ranks() || group.step() != nullptr) return;
  UnchangedFields::Record& record = group.unchanged_fields().of(kernel, field_.name());
  constexpr unsigned long first_launches = 8;
  const auto launches = static_cast<unsigned long>(++record.launches);
  if (record.has_changed || (launches > first_launches && !std::has_single_bit(launches))) return;
  for (const DeviceId device : group.ids()) {
    const ArrayState& array = *field_.as_array();
    const Box own = array.box_on(device);
    watch({array.shards().place(device, own).region,
           {{array.checksum(device, own), [&record] { record.has_changed = true; }}}});
  }
}

void FieldChecks::watch_table(const std::string& kernel) {
  for (const DeviceId device : field_.group_state().local_ids()) {
    const Region region = field_.window({}, device, {}).region;
    watch({region,
           {{[region] { return checksum_of(region); }, reporter(kernel, Fault::wrote_table, 0)}}});
  }
}

void FieldChecks::compare() {
  for (const auto& watched : std::exchange(watches_, {})) {
    emit(watched->region, [watched] {
      for (const Watch::Part& part : watched->parts) {
        if (part.checksum() != part.before) part.on_change();
      }
    });
  }
}

}  // namespace pk::detail
