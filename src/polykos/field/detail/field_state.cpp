#include <fmt/format.h>

#include <utility>

#include <polykos/array/split.hpp>
#include <polykos/exchange/exchange.hpp>
#include <polykos/field/detail/family.hpp>
#include <polykos/field/detail/field_hooks.hpp>
#include <polykos/field/detail/field_state.hpp>
#include <polykos/runtime/default_group.hpp>

namespace pk::detail {
namespace {

void require_consistent(const std::string& label, const ArrayShape& shape,
                        const FieldOptions& options) {
  const auto refuse = [&](std::string_view cause) {
    throw UsageError(fmt::format("field '{}' {}", label, cause));
  };
  if (options.is_table && (options.halo.width != 0 || options.along || options.flat ||
                           options.blocks || options.like)) {
    refuse("is whole on every device, so it takes no option but a group");
  }
  if (options.flat && (shape.rank != 1 || options.blocks)) {
    refuse("can be pk::Flat only with one dimension, and without pk::Blocks");
  }
  if (options.flat && options.flat->length < 1) {
    refuse(fmt::format("cannot have rows of length {}", options.flat->length));
  }
  if (shape.is_boxes() && (options.is_automatic || options.blocks)) {
    refuse("is split into boxes, so it takes no pk::Blocks, and a pk::Halo instead of an AutoHalo");
  }
  if (options.like && options.like->axes() != shape.axes()) {
    refuse(
        fmt::format("is like one that is split along {} of its dimensions, so it needs a "
                    "pk::Along with as many",
                    options.like->axes()));
  }
  if (options.blocks) checked_rule(0, options.blocks->rows);
  if (options.halo.width < 0) refuse(fmt::format("cannot have a halo of {}", options.halo.width));
}

std::shared_ptr<ReplicatedState> make_table(const Group& group, const std::string& label,
                                            const ArrayShape& shape, Index element_bytes) {
  auto table = std::make_shared<ReplicatedState>(group, label, shape.rows() * shape.row_size(),
                                                 element_bytes);
  table->set_rows(shape.rows());
  table->zero();
  table->set_hooks(table_hooks(*table));
  return table;
}

}  // namespace

FieldState::FieldState(const std::string& label, const ArrayShape& declared, Index element_bytes,
                       FieldOptions given)
    : shape(declared), options(std::move(given)) {
  require_consistent(label, shape, options);
  box_of(shape.extents, fmt::format("field '{}'", label));
  if (!options.group) options.group = default_group();
  const Group& group = *options.group;
  if (options.is_table) {
    // Split along its slowest dimension, a shape has no gaps.
    shape.split = shape.is_left ? shape.rank - 1 : 0;
    table = make_table(group, label, shape, element_bytes);
    return;
  }
  Internals::state(group)->require_outside_step("allocates the field", label);
  const Index unit = options.flat ? options.flat->length : options.blocks.value_or(Blocks{}).rows;
  Halo halo = options.halo;
  if (options.flat) halo.width = box_of({halo.width, unit}, "a halo", 2).size();
  const Along along = options.along.value_or(Along{});
  require_fitting_grid(label, along, group.size());
  const Decomposition cuts = options.like ? cuts_like(label, *options.like, shape, along, unit)
                             : shape.is_boxes() ? boxes_in_family(group, label, shape, along)
                                                : partition_in_family(group, shape.rows(), unit);
  options.like.reset();
  array = std::make_shared<ArrayState>(group, label, shape, element_bytes, halo, cuts);
  array->set_hooks(array_hooks(*array, options.is_automatic));
}

void throw_empty_field() {
  throw UsageError(
      "this field has no elements: it was made without a label, or this is a kernel's copy of it");
}

const std::shared_ptr<ArrayState>& require_split(const FieldState& field, const char* call) {
  if (field.array) return field.array;
  throw UsageError(
      fmt::format("{}: '{}' is a table, which is not split", call, field.table->name()));
}

void exchange_halo(const FieldState& field) {
  if (field.array) exchange_halo(*field.array);
}

FieldState* FieldOwner::shared(FieldState* state) {
  if (state == nullptr || is_copying_a_kernel()) return nullptr;
  ++state->owners;
  return state;
}

void FieldOwner::release(FieldState* state) {
  if (state != nullptr && --state->owners == 0) delete state;
}

}  // namespace pk::detail
