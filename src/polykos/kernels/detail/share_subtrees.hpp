#pragma once

#include <string>
#include <utility>
#include <vector>

#include <polykos/kernels/detail/emit.hpp>
#include <polykos/kernels/detail/launch.hpp>
#include <polykos/kernels/detail/reduction_tree.hpp>

namespace pk::detail {

/// Team j joins element j of some adjacent mailboxes into one, as if a single device had had all
/// their tiles.
template <class Reducer>
struct JoinMailboxesKernel {
  using T = typename Reducer::value_type;
  Reducer reducer;
  MailboxTable table;
  int tile_count;
  T* roots;
  T* mailbox;

  POLYKOS_FUNCTION void operator()(const Team& team) const {
    const Index first_slot = team.rank() * Subtree::slot_count;
    T* own = roots + first_slot * table.devices;
    fetch_subtrees(team, table, tile_count, own, first_slot);
    if (team.lane() != 0) return;
    grow_subtrees(SteadyReducer<Reducer>{reducer}, table, tile_count, own, mailbox + first_slot);
  }
};

/// Call between the writing and the reading of mailboxes that hold subtrees of `length` elements.
template <class Reducer>
void share_subtrees(const Launch& launch, const std::string& label, const Mailboxes& mailboxes,
                    const Reducer& reducer, Index length) {
  using T = typename Reducer::value_type;
  GroupState& group = launch.group();
  if (group.is_compact()) return;
  mailboxes.share_subtrees(label, [&](const MailboxTable& table, std::vector<Access> accesses,
                                      const Region& to) {
    const DeviceId device = group.first_local();
    const JoinMailboxesKernel<Reducer> kernel{
        launch.bind_reducer(reducer, device, accesses), table, mailboxes.tile_count(),
        group.scratch().partials<T>(device, length * table.devices * Subtree::slot_count, accesses),
        access<T>(to, Usage::write, accesses)};
    emit_teams(group, {device}, label + " (join)", std::move(accesses), length, kernel);
  });
}

}  // namespace pk::detail
