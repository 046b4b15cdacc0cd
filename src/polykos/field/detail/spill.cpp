#include <utility>

#include <polykos/array/detail/shards.hpp>
#include <polykos/field/detail/spill.hpp>
#include <polykos/kernels/detail/emit.hpp>

namespace pk::detail {

struct AcceptChanges {
  Index width;
  /// In elements.
  RowLayout layout;
  Index run_size;
  Index first_row;
  std::byte* own;
  const std::byte* before;
  const std::byte* after;
  IndexReport* report;
  int site;
  int doubt;

  POLYKOS_FUNCTION void operator()(Index item) const {
    std::byte* element = own + layout.offset(0, item) * width;
    // Two devices may write different members of one struct.
    const Index part = width <= 8 ? width : width % 4 == 0 ? 4 : 1;
    for (Index at = 0; at < width; at += part) {
      const std::byte* old = before + item * width + at;
      const std::byte* written = after + item * width + at;
      if (!differ(written, old, part)) continue;
      if (differ(element + at, written, part) && differ(element + at, old, part)) {
        report->file(site, IndexReport::row, first_row + item % layout.run_size / run_size, {});
      } else if (differ(element + at, old, part)) {
        report->doubt(doubt);
      }
      for (Index byte = 0; byte < part; ++byte) element[at + byte] = written[byte];
    }
  }

  POLYKOS_FUNCTION static bool differ(const std::byte* one, const std::byte* other, Index bytes) {
    Index same = 0;
    while (same < bytes && one[same] == other[same]) ++same;
    return same < bytes;
  }
};

Region Spill::room(std::size_t which, const Region& like) {
  BufferPtr& buffer = rooms_[which];
  const Place place = like.buffer->place();
  if (!buffer || buffer->place().device != place.device || buffer->size() != like.total_size()) {
    buffer = field_.group_state().allocate(place, like.total_size(), field_.name() + " spill");
  }
  return {buffer, {0, like.size()}, like.planes, like.size()};
}

void Spill::begin(std::vector<Copied> all) {
  all_ = std::move(all);
  rooms_.resize(2 * all_.size());
  std::vector<Transfer> transfers;
  transfers.reserve(all_.size());
  for (std::size_t k = 0; k < all_.size(); ++k) {
    transfers.push_back({all_[k].own, {room(2 * k, all_[k].own)}});
  }
  field_.group_state().transfer("spill " + field_.name(), transfers);
}

void Spill::deliver(const std::string& kernel) {
  GroupState& group = field_.group_state();
  const std::string label = "spill " + field_.name();
  const std::vector<Copied> all = std::exchange(all_, {});
  std::vector<Transfer> transfers;
  transfers.reserve(all.size());
  for (std::size_t k = 0; k < all.size(); ++k) {
    transfers.push_back({all[k].copy, {room(2 * k + 1, all[k].own)}});
  }
  group.transfer(label, transfers);

  for (std::size_t k = 0; k < all.size(); ++k) {
    const Region& own = all[k].own;
    std::vector<Access> accesses;
    const AcceptChanges accept{element_bytes_,
                               row_layout(own, own.total_size(), element_bytes_),
                               own.size() / element_bytes_ / all[k].rows.size(),
                               all[k].rows.begin,
                               access<std::byte>(own, Usage::write, accesses),
                               access<const std::byte>(room(2 * k, own), Usage::read, accesses),
                               access<const std::byte>(room(2 * k + 1, own), Usage::read, accesses),
                               group.checker().report(),
                               group.checker().site(kernel, field_.name(), Fault::wrote_twice),
                               group.checker().site(kernel, field_.name(), Fault::wrote_alike)};
    emit_items(group, own.device(), label, std::move(accesses), own.total_size() / element_bytes_,
               accept);
  }
}

}  // namespace pk::detail
