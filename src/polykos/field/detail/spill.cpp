#include <utility>

#include <polykos/field/detail/spill.hpp>
#include <polykos/kernels/detail/emit.hpp>

namespace pk::detail {

struct AcceptChanges {
  Index count;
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

  POLYKOS_FUNCTION void operator()(const Team& team) const {
    const Index item = team.rank() * Team::size + team.lane();
    if (item >= count) return;
    std::byte* element = own + layout.offset(0, item) * width;
    // Two devices may write different members of one struct.
    const Index part = width <= 8 ? width : width % 4 == 0 ? 4 : 1;
    for (Index at = 0; at < width; at += part) {
      const std::byte* old = before + item * width + at;
      const std::byte* written = after + item * width + at;
      if (!differ(written, old, part)) continue;
      if (differ(element + at, old, part) && differ(element + at, written, part)) {
        report->file(site, IndexReport::row, first_row + item % layout.run_size / run_size, {});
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

void Spill::plan() {
  returns_.clear();
  planned_for_ = array_.partition();
  for (const RowMove& move : plan_halo(planned_for_, array_.halo())) {
    const Region own = array_.shards().region(move.from, move.rows);
    const auto room = [&] {
      return Region{
          array_.group_state().allocate({move.from}, own.total_size(), array_.name() + " spill"),
          {0, own.size()},
          own.planes,
          own.size()};
    };
    returns_.push_back({move, room(), room()});
  }
}

void Spill::begin() {
  if (planned_for_ != array_.partition()) plan();
  std::vector<Transfer> transfers;
  transfers.reserve(returns_.size());
  for (const Return& one : returns_) {
    transfers.push_back({array_.shards().region(one.move.from, one.move.rows), {one.before}});
  }
  array_.group_state().transfer("spill " + array_.name(), transfers);
}

void Spill::deliver(const std::string& kernel) const {
  GroupState& group = array_.group_state();
  const std::string label = "spill " + array_.name();
  std::vector<Transfer> transfers;
  transfers.reserve(returns_.size());
  for (const Return& one : returns_) {
    transfers.push_back({array_.shards().region(one.move.to, one.move.rows_there), {one.after}});
  }
  group.transfer(label, transfers);

  const Index width = array_.element_bytes();
  for (const auto& [move, before, after] : returns_) {
    const Region own = array_.shards().region(move.from, move.rows);
    std::vector<Access> accesses;
    const AcceptChanges accept{own.total_size() / width,
                               width,
                               row_layout(own, own.total_size(), width),
                               array_.shape().run_size(),
                               move.rows.begin,
                               access<std::byte>(own, Usage::write, accesses),
                               access<const std::byte>(before, Usage::read, accesses),
                               access<const std::byte>(after, Usage::read, accesses),
                               group.checker().report(),
                               group.checker().site(kernel, array_.name(), Fault::wrote_twice)};
    emit_teams(group, {move.from}, label, std::move(accesses), divide_up(accept.count, Team::size),
               accept);
  }
}

}  // namespace pk::detail
