#include <fmt/format.h>

#include <polykos/exchange/detail/far_rows.hpp>
#include <polykos/exchange/gather.hpp>

namespace pk::detail {
namespace {

struct FarGather {
  std::string label;
  LocalShards to;
  LocalShards from;
  LocalShards indices;
  PerDevice<StopFlag> stop_flags;

  void operator()() const {
    for_each_batch(label, indices, from, [&](const RowBatch& batch) {
      const Region answers = pass_rows(*to.group, to.row_bytes, batch.incoming,
                                       pack_rows(label, from, batch.rows), batch.outgoing);
      unpack_rows(label, to, batch.origins, answers, stop_flags);
    });
  }
};

void emit_far_gather(const ArrayState& to, const ArrayState& from, const ArrayState& indices) {
  GroupState& group = to.group_state();
  if (group.is_compact() || to.row_bytes() == 0) return;
  FarGather far{"gather " + to.name(), LocalShards(to), LocalShards(from), LocalShards(indices),
                PerDevice<StopFlag>(group.local_devices())};
  for (const DeviceId device : group.local_ids()) {
    StopFlag& stop = far.stop_flags[device];
    stop.flag = group.watch_stop_flag(device, stop.accesses);
  }
  group.emit({{group.first_local()}, far.label, {}, HostWork{far}});
}

}  // namespace

void require_indexed_copy(const std::string& call, const ArrayState& to, const ArrayState& from,
                          const ArrayState& indices, const ArrayState& indexed) {
  to.require_same_group(from, call);
  to.require_same_group(indices, call);
  if (&to == &from || &to == &indices) {
    throw UsageError(
        fmt::format("{} cannot write '{}' while it reads it; use a second array", call, to.name()));
  }
  to.shards().require_slabs();
  from.shards().require_slabs();
  ArrayShape alike = from.shape();
  alike.extents[alike.split] = to.rows();
  if (to.shape() != alike) {
    throw UsageError(fmt::format(
        "{}: the rows of '{}' and '{}' differ in shape, or are not of the same dimension", call,
        to.name(), from.name()));
  }
  if (indexed.partition() != indices.partition()) {
    throw UsageError(fmt::format("{}: '{}' needs one index for each row of '{}', split alike", call,
                                 indices.name(), indexed.name()));
  }
}

void gather(ArrayState& to, ArrayState& from, const ArrayState& indices) {
  require_indexed_copy("gather", to, from, indices, to);
  to.group_state().note({"gather", {to.as_argument(), from.as_argument(), indices.as_argument()}});
  emit_gather(to, from, indices);
  emit_far_gather(to, from, indices);
  to.mark_written();
}

}  // namespace pk::detail
