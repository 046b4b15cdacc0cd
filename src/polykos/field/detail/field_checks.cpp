#include <bit>
#include <cstring>
#include <utility>

#include <polykos/exchange/detail/row_moves.hpp>
#include <polykos/field/detail/field_checks.hpp>
#include <polykos/field/detail/poison.hpp>
#include <polykos/kernels/detail/launch.hpp>

namespace pk::detail {

// Claiming to write the region keeps each look in its place among the kernels.
void FieldChecks::emit(const Region& region, std::function<void()> work,
                       const Region& source) const {
  if (region.total_size() == 0) return;
  std::vector<Access> accesses{{region, Usage::write}};
  if (source.buffer) accesses.push_back({source, Usage::read});
  field_.group_state().emit({{region.buffer->place().device},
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

void FieldChecks::poison_stale_copies() const {
  const ArrayState& array = *field_.as_array();
  for (const RowMove& move : plan_halo(array.partition(), array.halo())) {
    if (!array.group_state().is_local(move.from)) continue;
    const Region copies = array.shards().region(move.to, move.rows_there);
    const Region owned = array.shards().region(move.from, move.rows);
    const auto poison = [copies, owned, width = array.element_bytes()] {
      for (Index plane = 0; plane < copies.planes; ++plane) {
        std::byte* copy = copies.data() + plane * copies.pitch;
        const std::byte* original = owned.data() + plane * owned.pitch;
        for (Index at = 0; at < copies.size(); at += width) {
          if (std::memcmp(copy + at, original + at, width) != 0) write_poison(copy + at, width);
        }
      }
    };
    emit(copies, poison, owned);
  }
}

void FieldChecks::watch(const Region& region, std::function<void()> on_change) {
  const auto checksum = std::make_shared<std::size_t>();
  emit(region, [region, checksum] { *checksum = checksum_of(region); });
  watches_.push_back({region, checksum, std::move(on_change)});
}

void FieldChecks::watch_halos(const std::string& kernel) {
  const ArrayState& array = *field_.as_array();
  const Index step = array.is_flat() ? array.partition().rule().family.unit : 1;
  for (const RowMove& move : plan_halo(array.partition(), array.halo())) {
    for (Index row = move.rows_there.begin; row < move.rows_there.end; row += step) {
      watch(array.shards().region(move.to, {row, lesser(row + step, move.rows_there.end)}),
            reporter(kernel, Fault::wrote_halo, row));
    }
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
    watch(field_.as_array()->shards().own_region(device), [&record] { record.has_changed = true; });
  }
}

void FieldChecks::watch_table(const std::string& kernel) {
  for (const DeviceId device : field_.group_state().ids()) {
    watch(field_.window({}, device, {}).region, reporter(kernel, Fault::wrote_table, 0));
  }
}

void FieldChecks::compare() {
  for (const Watch& watched : std::exchange(watches_, {})) {
    emit(watched.region, [watched] {
      if (checksum_of(watched.region) != *watched.checksum) watched.on_change();
    });
  }
}

}  // namespace pk::detail
