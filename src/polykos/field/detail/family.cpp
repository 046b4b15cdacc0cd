#include <algorithm>
#include <cstdlib>
#include <span>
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

std::vector<ArrayState*> fields_of(const Group& group, int axes) {
  std::vector<ArrayState*> fields;
  for (const auto& [id, resource] : Internals::state(group)->resources()) {
    ArrayState* array = resource->as_array();
    if (array == nullptr || array->shape().axes() != axes) continue;
    if (array->decomposition().axis(0).is_in_family()) fields.push_back(array);
  }
  return fields;
}

// Of equally near ones, the newest wins, and the same size wins over another level.
Kin nearest(const std::vector<ArrayState*>& fields, std::span<const Index> units) {
  Kin best;
  for (const int halvings : {-1, 1, 0}) {
    for (const ArrayState* field : fields) {
      Index distance = 0;
      bool is_empty = false;
      for (int axis = 0; axis < std::ssize(units); ++axis) {
        const Partition& cuts = field->decomposition().axis(axis);
        const Index theirs = divide_up(cuts.rows(), cuts.rule().family.unit);
        distance = std::max(distance, std::abs(2 * units[axis] - (theirs << (1 - halvings))));
        is_empty |= theirs == 0;
      }
      if (!is_empty && distance <= best.distance) best = {field, halvings, distance};
    }
  }
  return best;
}

bool allows(const Along& along, const Decomposition& cuts) {
  for (int axis = 0; axis < cuts.axes(); ++axis) {
    if (along.grid[axis] != 0 && along.grid[axis] != cuts.axis(axis).devices()) return false;
  }
  return true;
}

Decomposition relative_of(Decomposition cuts, const ArrayShape& shape, int halvings, Index unit) {
  for (int axis = 0; axis < cuts.axes(); ++axis) {
    Partition& one = cuts.axis(axis);
    one = one.related(shape.extents[shape.dimension_of(axis)],
                      one.rule().family.halvings + halvings, unit);
  }
  return cuts;
}

}  // namespace

Partition partition_in_family(const Group& group, Index rows, Index unit) {
  const Index units = divide_up(rows, unit);
  const std::vector<ArrayState*> fields = fields_of(group, 1);
  const Kin kin = nearest(fields, {&units, 1});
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

Decomposition boxes_in_family(const Group& group, const std::string& name, const ArrayShape& shape,
                              const Along& along) {
  std::vector<ArrayState*> fields = fields_of(group, shape.axes());
  std::erase_if(fields, [&](ArrayState* field) { return !allows(along, field->decomposition()); });
  std::vector<Index> extents(shape.axes());
  for (int axis = 0; axis < shape.axes(); ++axis) {
    extents[axis] = shape.extents[shape.dimension_of(axis)];
  }
  const Kin kin = nearest(fields, extents);
  if (kin.array == nullptr) return boxes_for(name, shape, along, group.balance(), true);
  return relative_of(kin.array->decomposition(), shape, kin.halvings, 1);
}

Decomposition cuts_like(const std::string& name, const Decomposition& model,
                        const ArrayShape& shape, const Along& along, Index unit) {
  if (allows(along, model)) return relative_of(model, shape, 0, unit);
  throw UsageError("field '" + name + "' is like one on the grid " + model.grid_text() +
                   ", so it cannot have another");
}

}  // namespace pk::detail
