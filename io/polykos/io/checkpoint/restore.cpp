#include <polykos/io/checkpoint/restore.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include <polykos/io/array_io.hpp>
#include <polykos/io/detail/slabs.hpp>
#include <polykos/io/detail/text.hpp>

namespace pk::io::detail {
namespace {

std::string difference(const std::string& name, const std::string& there, const std::string& here) {
  return fmt::format("{} is {} there and {} here", name, there, here);
}

std::vector<std::string> differences(const CheckpointParameters& saved,
                                     const CheckpointParameters& ours) {
  std::map<std::string, std::string> unmatched(saved.begin(), saved.end());
  std::vector<std::string> changed;
  std::vector<std::string> one_sided;
  for (const auto& [name, value] : ours) {
    const auto match = unmatched.extract(name);
    if (match.empty()) {
      one_sided.push_back(difference(name, "not set", value));
    } else if (match.mapped() != value) {
      changed.push_back(difference(name, match.mapped(), value));
    }
  }
  for (const auto& [name, value] : unmatched)
    one_sided.push_back(difference(name, value, "not set"));
  // Another workload or model has other parameters too, and listing those would hide the cause.
  return changed.empty() ? one_sided : changed;
}

std::string describe(const CheckpointLayout& layout) {
  return fmt::format("{} of shape {}", name_of(layout.type), shape_text(layout.shape));
}

// Long reads, whatever the array's order.
void load_rows(pk::detail::ArrayState& array, const GetBytes& get) {
  const Index row_size = array.size() / std::max<Index>(array.extents()[0], 1);
  const Index row_bytes = row_size * array.element_bytes();
  for_each_slab<std::byte>(array.extents()[0], row_bytes, [&](Index row, auto slab) {
    get(row * row_bytes, slab);
    pk::detail::upload_rows(array, row, slab.data(), std::ssize(slab) / array.element_bytes());
  });
}

void load_boxes(pk::detail::ArrayState& array, const GetBytes& get) {
  array.group_state().require_outside_step("copies host values into", array.name());
  std::vector<std::byte> bytes;
  for (const Slab& slab : own_slabs(array)) {
    bytes.resize(slab.box.size() * array.element_bytes());
    runs_of(array, slab.box).for_each(0, std::span(bytes), get);
    upload_slab(array, slab, bytes);
  }
}

const pk::detail::ArrayState* array_of(const CheckpointItem& item) {
  const auto* array = std::get_if<CheckpointItem::ArrayPtr>(&item.values);
  return array != nullptr ? array->get() : nullptr;
}

/// What a file must have for the item, if it has this.
CheckpointLayout wanted_layout(const CheckpointItem& item, const CheckpointLayout& saved) {
  CheckpointLayout wanted = current_layout(item);
  if (!item.resize || saved.shape.size() != wanted.shape.size()) return wanted;
  const int split = array_of(item)->shape().split;
  wanted.shape[split] = saved.shape[split];
  return wanted;
}

}  // namespace

CheckpointLayout current_layout(const CheckpointItem& item) {
  CheckpointLayout layout = item.layout;
  if (const auto* array = array_of(item)) std::ranges::copy(shape_of(*array), layout.shape.begin());
  return layout;
}

void require_same_run(const CheckpointFile& file, const CheckpointParameters& parameters,
                      const std::set<std::string>& changeable,
                      const std::vector<CheckpointItem>& items) {
  CheckpointParameters theirs = file.header().parameters;
  std::erase_if(theirs, [&](const auto& one) { return changeable.contains(one.first); });
  std::vector<std::string> found = differences(theirs, parameters);
  for (const CheckpointItem& item : items) {
    const CheckpointFile::Dataset* saved = file.find(item.layout.name);
    if (!found.empty() ||
        (saved != nullptr && saved->layout == wanted_layout(item, saved->layout))) {
      continue;
    }
    found.push_back(difference(item.layout.name,
                               saved == nullptr ? "missing" : describe(saved->layout),
                               describe(current_layout(item))));
  }
  if (found.empty()) return;
  throw InputError(printable(fmt::format(
      "the checkpoint {} is from another run: {}; give the same input and parameters, or choose "
      "another checkpoint",
      file.path().native(), fmt::join(found, ", "))));
}

void load(const CheckpointFile& file, const CheckpointItem& item) {
  const CheckpointFile::Dataset& dataset = *file.find(item.layout.name);
  if (const auto* array = std::get_if<CheckpointItem::ArrayPtr>(&item.values)) {
    pk::detail::ArrayState& state = **array;
    if (item.resize) item.resize(dataset.layout.shape[state.shape().split]);
    // Also on a rank without rows, or it would take the halos for fresh while the others do not.
    state.mark_written();
    const bool is_alone = state.group().ranks().size() == 1;
    file.read_parts(dataset, std::bind_front(is_alone ? load_rows : load_boxes, std::ref(state)));
    return;
  }
  file.read_whole(dataset, [&](std::span<const std::byte> all) {
    if (const auto* table = std::get_if<CheckpointItem::TablePtr>(&item.values)) {
      (*table)->upload(all.data(), (*table)->count());
    } else {
      std::ranges::copy(all, std::get<std::byte*>(item.values));
    }
  });
}

}  // namespace pk::io::detail
