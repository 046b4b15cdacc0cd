#include <algorithm>
#include <utility>
#include <vector>

#include <polykos/exchange/exchange.hpp>
#include <polykos/field/detail/field_checks.hpp>
#include <polykos/field/detail/field_hooks.hpp>
#include <polykos/field/detail/spill.hpp>

namespace pk::detail {
namespace {

class ArrayHooks final : public KernelHooks {
 public:
  ArrayHooks(ArrayState& array, bool is_automatic)
      : array_(array),
        is_automatic_(is_automatic),
        checks_(array),
        spill_(array, array.element_bytes()) {}

  void before(const FieldUse& use) override {
    // A recorded step is replayed from whatever state the last one left.
    const bool may_be_stale = !array_.is_halo_fresh() || array_.group_state().step() != nullptr;
    if (may_be_stale && wants_fresh_halo(use)) exchange_halo(array_, " (automatic)");
    if (spills(use)) spill_.begin(halos());
    if (!is_checked()) return;
    if (may_be_stale) checks_.poison_stale_copies();
    if (use.may_write) checks_.watch_own_rows(use.kernel);
    if (loses_halo_writes(use)) checks_.watch_halos(use.kernel);
  }

  void after(const FieldUse& use) override {
    if (spills(use)) spill_.deliver(use.kernel);
    checks_.compare();
  }

 private:
  std::vector<Spill::Copied> halos() const {
    std::vector<Spill::Copied> all;
    for (const RowMove& move : plan_halo(array_.partition(), array_.halo(),
                                         array_.group_state().executor().local_devices())) {
      all.push_back({move.rows, array_.shards().region(move.from, move.rows),
                     array_.shards().region(move.to, move.rows_there)});
    }
    return all;
  }

  bool has_copies() const {
    return array_.halo().width > 0 && array_.size() > 0 &&
           (array_.group().size() > 1 || array_.halo().ends == Ends::periodic ||
            array_.halo().periodic_dimensions != 0);
  }
  bool is_checked() const {
    return array_.group_state().is_simulated() && (array_.group().size() > 1 || has_copies());
  }
  bool spills(const FieldUse& use) const {
    return (is_automatic_ || use.spills) && use.may_write && !use.is_replicated && has_copies();
  }
  bool loses_halo_writes(const FieldUse& use) const {
    return use.may_write && !use.is_replicated && !use.is_per_device && !spills(use);
  }

  // A boundary is filled from the rows next to it, which are another device's only if shards are
  // thin. No program should need an exchange for that case alone.
  bool has_thin_shard() const {
    const GroupState& group = array_.group_state();
    if (std::exchange(thin_in_layout_, group.layout_version()) != group.layout_version()) {
      is_thin_ = std::ranges::any_of(group.ids(), [&](DeviceId device) {
        return array_.partition().rows_of(device).size() <= 2 * array_.halo().width;
      });
    }
    return is_thin_;
  }
  bool wants_fresh_halo(const FieldUse& use) const {
    return has_copies() && (is_automatic_ || spills(use) ||
                            ((use.is_replicated || use.only_on) && has_thin_shard()));
  }

  ArrayState& array_;
  bool is_automatic_;
  /// Looking at every shard is too slow for each launch.
  mutable int thin_in_layout_ = -1;
  mutable bool is_thin_ = false;
  FieldChecks checks_;
  Spill spill_;
};

class TableHooks final : public KernelHooks {
 public:
  explicit TableHooks(ReplicatedState& table)
      : table_(table), checks_(table), spill_(table, table.element_bytes()) {}

  void before(const FieldUse& use) override {
    if (!may_differ(use) || use.only_on) return;
    if (use.spills) return spill_.begin(copies());
    if (table_.group_state().is_simulated()) checks_.watch_table(use.kernel);
  }

  void after(const FieldUse& use) override {
    if (!may_differ(use)) return;
    if (use.only_on) return broadcast(table_, *use.only_on);
    if (!use.spills) return checks_.compare();
    spill_.deliver(use.kernel);
    broadcast(table_, DeviceId{0});
  }

 private:
  bool may_differ(const FieldUse& use) const {
    return use.may_write && !use.is_replicated && !use.is_per_device && table_.count() > 0 &&
           table_.group().size() > 1;
  }

  /// The first device stands for the owner.
  std::vector<Spill::Copied> copies() const {
    const Window first = table_.window({}, {0}, {});
    std::vector<Spill::Copied> all;
    const GroupState& group = table_.group_state();
    for (const DeviceId device : group.is_local({0}) ? group.ids() : group.local_ids()) {
      if (device.index > 0) all.push_back({first.rows, first.region, table_.region(device)});
    }
    return all;
  }

  ReplicatedState& table_;
  FieldChecks checks_;
  Spill spill_;
};

}  // namespace

std::unique_ptr<KernelHooks> array_hooks(ArrayState& array, bool has_automatic_halo) {
  return std::make_unique<ArrayHooks>(array, has_automatic_halo);
}

std::unique_ptr<KernelHooks> table_hooks(ReplicatedState& table) {
  return std::make_unique<TableHooks>(table);
}

}  // namespace pk::detail
