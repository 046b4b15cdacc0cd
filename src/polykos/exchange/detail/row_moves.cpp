#include <algorithm>

#include <polykos/exchange/detail/row_moves.hpp>

namespace pk::detail {
namespace {

void append(std::vector<RowMove>& moves, const std::vector<RowMove>& more) {
  moves.insert(moves.end(), more.begin(), more.end());
}

}  // namespace

std::vector<RowMove> plan_fetch(const Partition& partition, Interval wanted, DeviceId to) {
  std::vector<RowMove> moves;
  for (Index next = wanted.begin; next < wanted.end;) {
    const Index row = wrap(next, partition.rows());
    const DeviceId owner = partition.owner_of(row);
    const Index count = std::min(wanted.end - next, partition.rows_of(owner).end - row);
    moves.push_back({owner, {row, row + count}, to, {next, next + count}});
    next += count;
  }
  return moves;
}

std::vector<RowMove> plan_halo(const Partition& partition, Halo halo) {
  std::vector<RowMove> moves;
  for (DeviceId device; device.index < partition.devices(); ++device.index) {
    const Interval own = partition.rows_of(device);
    if (!partition.has_halos_on(device) || partition.rows() == 0) continue;
    for (Interval side :
         {Interval{own.begin - halo.width, own.begin}, Interval{own.end, own.end + halo.width}}) {
      if (halo.ends == Ends::fixed) side = side.intersection({0, partition.rows()});
      append(moves, plan_fetch(partition, side, device));
    }
  }
  return moves;
}

std::vector<RowMove> plan_redistribution(const Partition& from, const Partition& to) {
  std::vector<RowMove> moves;
  for (DeviceId device; device.index < to.devices(); ++device.index) {
    append(moves, plan_fetch(from, to.rows_of(device), device));
  }
  return moves;
}

}  // namespace pk::detail
