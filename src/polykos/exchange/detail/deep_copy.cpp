#include <fmt/format.h>

#include <polykos/exchange/deep_copy.hpp>
#include <polykos/exchange/exchange.hpp>
#include <polykos/runtime/detail/host_transfer.hpp>

namespace pk::detail {
namespace {

template <class Byte>
std::vector<HostPiece<Byte>> pieces_of(const ArrayState& array, Index first_row, Byte* host,
                                       Index count) {
  if (count == 0) return {};
  const Index row_size = array.row_size();
  if (row_size == 0 || count % row_size != 0 || first_row < 0 ||
      first_row > array.rows() - count / row_size) {
    throw UsageError(
        fmt::format("{} values from row {} are not whole rows of '{}', which has {} rows of {}",
                    count, first_row, array.name(), array.rows(), row_size));
  }
  std::vector<HostPiece<Byte>> pieces;
  for (const RowMove& move :
       plan_fetch(array.partition(), {first_row, first_row + count / row_size}, {})) {
    pieces.push_back({host + (move.rows.begin - first_row) * array.row_bytes(),
                      array.shards().region(move.from, move.rows)});
  }
  return pieces;
}

}  // namespace

void require_host_size(const ArrayState& array, Index count) {
  if (count == array.rows() * array.row_size()) return;
  throw UsageError(fmt::format("deep_copy: array '{}' has {} elements, and the host has {}",
                               array.name(), array.rows() * array.row_size(), count));
}

void upload_rows(ArrayState& to, Index first_row, const void* from, Index count) {
  upload(to.group_state(), to.name(),
         pieces_of(to, first_row, static_cast<const std::byte*>(from), count));
  to.mark_written();
}

void download_rows(void* to, Index count, const ArrayState& from, Index first_row,
                   Audience audience) {
  GroupState& group = from.group_state();
  const auto pieces = pieces_of(from, first_row, static_cast<std::byte*>(to), count);
  download(group, from.name(), pieces);
  const int own = group.ranks().rank();
  const int listeners = audience == Audience::all_ranks ? group.ranks().size() : 1;
  std::vector<Outgoing> sends;
  std::vector<Incoming> receives;
  for (const auto& [host, region] : pieces) {
    const int owner = group.info(region.buffer->place().device).rank;
    const std::span bytes(host, region.size());
    if (owner != own && own < listeners) receives.push_back({owner, bytes});
    for (int rank = 0; owner == own && rank < listeners; ++rank) {
      if (rank != own) sends.push_back({rank, bytes});
    }
  }
  exchange(group.ranks(), sends, receives);
}

void copy_array(ArrayState& to, const ArrayState& from) {
  to.require_same_group(from, "deep_copy");
  require_extents(to, from.name(), from.extents());
  if (&to == &from) return;
  GroupState& group = to.group_state();
  group.require_stoppable_step("has a deep_copy into", to.name());
  group.note({"deep_copy", {to.as_argument(), from.as_argument()}});
  move_rows(group, "deep_copy " + to.name(), to.shards(), from.shards(),
            plan_redistribution(from.partition(), to.partition()));
  to.mark_written();
}

}  // namespace pk::detail
