#include <algorithm>
#include <cstdlib>
#include <vector>

#include <polykos/exchange/exchange.hpp>
#include <polykos/field/detail/family.hpp>

namespace pk::detail {
namespace {

struct Kin {
  const ArrayState* array = nullptr;
  /// How many more times than the array's the new rows are halved: -1, 0 or 1.
  int halvings = 0;
  /// In half rows.
  Index distance = 2 * Family::most_extra_rows;
};

std::vector<ArrayState*> fields_of(const Group& group) {
  std::vector<ArrayState*> fields;
  for (const auto& [id, resource] : Internals::state(group)->resources()) {
    ArrayState* array = resource->as_array();
    if (array != nullptr && array->partition().is_in_family()) fields.push_back(array);
  }
  return fields;
}

// Of equally near ones, the newest wins, and the same size wins over another level.
Kin nearest(const std::vector<ArrayState*>& fields, Index units) {
  Kin best;
  for (const int halvings : {-1, 1, 0}) {
    for (const ArrayState* field : fields) {
      const Index theirs = divide_up(field->rows(), field->partition().rule().family.unit);
      const Index distance = std::abs(2 * units - (theirs << (1 - halvings)));
      if (theirs > 0 && distance <= best.distance) best = {field, halvings, distance};
    }
  }
  return best;
}

}  // namespace

Partition partition_in_family(const Group& group, Index rows, Index unit) {
  const Index units = divide_up(rows, unit);
  const std::vector<ArrayState*> fields = fields_of(group);
  const Kin kin = nearest(fields, units);
  const Family old = kin.array != nullptr ? kin.array->partition().rule().family : Family{};
  if (kin.array != nullptr && old.halvings + kin.halvings >= 0) {
    return kin.array->partition().related(rows, old.halvings + kin.halvings, unit);
  }
  Partition root(
      SplitRule{.rows = rows, .multiple = unit, .family = {std::max<Index>(units, 1), 0, unit}},
      group.balance());
  // A finer grid becomes the root, since a coarse one has too few places to cut.
  for (ArrayState* field : fields) {
    const Family family = field->partition().rule().family;
    if (family.root_rows != old.root_rows) continue;
    const bool had_fresh_halo = field->is_halo_fresh();
    redistribute(*field, group, root.related(field->rows(), family.halvings + 1, family.unit));
    if (had_fresh_halo) exchange_halo(*field);
  }
  return root;
}

}  // namespace pk::detail
