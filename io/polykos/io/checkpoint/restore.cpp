#include <polykos/io/checkpoint/restore.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include <polykos/exchange/deep_copy.hpp>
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

}  // namespace

void require_same_run(const CheckpointFile& file, const CheckpointParameters& parameters,
                      const std::set<std::string>& changeable,
                      const std::vector<CheckpointItem>& items) {
  CheckpointParameters theirs = file.header().parameters;
  std::erase_if(theirs, [&](const auto& one) { return changeable.contains(one.first); });
  std::vector<std::string> found = differences(theirs, parameters);
  for (const CheckpointItem& item : items) {
    const CheckpointFile::Dataset* saved = file.find(item.layout.name);
    if (!found.empty() || (saved != nullptr && saved->layout == item.layout)) continue;
    found.push_back(difference(item.layout.name,
                               saved == nullptr ? "missing" : describe(saved->layout),
                               describe(item.layout)));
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
    const pk::detail::Interval own = pk::detail::local_host_rows(state);
    const Index row_size = state.size() / std::max<Index>(state.extents()[0], 1);
    const Index row_bytes = row_size * state.element_bytes();
    Index row = own.begin;
    // Also on a rank without rows, or it would take the halos for fresh while the others do not.
    state.mark_written();
    file.read_part(dataset, {own.begin * row_bytes, own.end * row_bytes}, row_bytes,
                   [&](std::span<const std::byte> slab) {
                     const Index rows = std::ssize(slab) / row_bytes;
                     pk::detail::upload_rows(state, row, slab.data(), rows * row_size);
                     row += rows;
                   });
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
