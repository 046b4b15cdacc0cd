#include <fmt/format.h>

#include <algorithm>

#include <polykos/exchange/deep_copy.hpp>
#include <polykos/exchange/detail/box_moves.hpp>
#include <polykos/exchange/exchange.hpp>
#include <polykos/runtime/detail/host_transfer.hpp>

namespace pk::detail {
namespace {

/// The indices of the first dimension that `count` values from `first_row` on fill.
Interval host_rows(const ArrayState& array, Index first_row, Index count) {
  if (count == 0) return {};
  const Index rows = array.extents()[0];
  const Index row_size = rows == 0 ? 0 : array.size() / rows;
  if (row_size == 0 || count % row_size != 0 || first_row < 0 ||
      first_row > rows - count / row_size) {
    throw UsageError(
        fmt::format("{} values from row {} are not whole rows of '{}', which has {} rows of {}",
                    count, first_row, array.name(), rows, row_size));
  }
  return {first_row, first_row + count / row_size};
}

template <class Byte>
std::vector<HostPiece<Byte>> pieces_of(const ArrayState& array, Interval rows, Byte* host,
                                       bool is_local_only) {
  const Interval wanted = is_local_only ? rows.intersection(local_host_rows(array)) : rows;
  std::vector<HostPiece<Byte>> pieces;
  for (const RowMove& move : plan_fetch(array.partition(), wanted, {})) {
    pieces.push_back({host + (move.rows.begin - rows.begin) * array.row_bytes(),
                      array.shards().region(move.from, move.rows)});
  }
  return pieces;
}

/// For an array in another order than the host's. Calls `move(device, box, offset, strides)` for
/// each part of the rows, which lies at that byte of the host's memory with those strides.
template <class Move>
void for_each_part(const ArrayState& array, Interval rows, bool is_local_only, const Move& move) {
  if (rows.empty()) return;
  const Index part_bytes = array.group().is_simulated() ? 4096 : Index{32} << 20;
  const Index row_bytes = array.size() / array.extents()[0] * array.element_bytes();
  const Index step = divide_up(part_bytes, row_bytes);
  const Box all = slab_of(array, rows.begin, rows.end);
  for (Index first = rows.begin; first < rows.end; first += step) {
    const Box slab = slab_of(array, first, std::min(first + step, rows.end));
    for (const DeviceId device :
         is_local_only ? array.group_state().local_ids() : array.shards().owners_of(slab)) {
      const Box box = common_part(slab, array.box_on(device));
      if (box.size() == 0) continue;
      move(device, box, corner_offset(all, box) * array.element_bytes(), c_order_strides(all));
    }
  }
}

/// Downloads the pieces, and gives those of other ranks to the audience.
void download_for(Audience audience, const ArrayState& from,
                  std::span<const HostPiece<std::byte>> pieces) {
  GroupState& group = from.group_state();
  download(group, from.name(), pieces);
  const int own = group.ranks().rank();
  const int listeners = audience == Audience::all_ranks ? group.ranks().size() : 1;
  std::vector<Outgoing> sends;
  std::vector<Incoming> receives;
  for (const auto& [host, region] : pieces) {
    const int owner = group.info(region.device()).rank;
    const std::span bytes(host, region.size());
    if (owner != own && own < listeners) receives.push_back({owner, bytes});
    for (int rank = 0; owner == own && rank < listeners; ++rank) {
      if (rank != own) sends.push_back({rank, bytes});
    }
  }
  exchange(group.ranks(), sends, receives);
}

}  // namespace

void require_host_size(const ArrayState& array, Index count) {
  if (count == array.size()) return;
  throw UsageError(fmt::format("deep_copy: array '{}' has {} elements, and the host has {}",
                               array.name(), array.size(), count));
}

Interval local_host_rows(const ArrayState& array) {
  if (array.shape().split != 0) return {0, array.extents()[0]};
  const std::vector<DeviceId>& local = array.group_state().local_ids();
  return {array.box_on(local.front()).rows().begin, array.box_on(local.back()).rows().end};
}

void upload_rows(ArrayState& to, Index first_row, const void* from, Index count) {
  GroupState& group = to.group_state();
  group.require_outside_step("copies host values into", to.name());
  const Interval rows = host_rows(to, first_row, count);
  const auto* host = static_cast<const std::byte*>(from);
  to.mark_written();
  if (to.shape().is_in_file_order())
    return upload(group, to.name(), pieces_of(to, rows, host, true));
  std::vector<std::byte> part;
  for_each_part(to, rows, true,
                [&](DeviceId device, const Box& box, Index at, const Extents& strides) {
                  part.resize(box.size() * to.element_bytes());
                  box_copy(box, c_order_strides(box), strides, to.element_bytes())
                      .run_on_host(part.data(), host + at);
                  const HostPiece<const std::byte> piece{
                      part.data(), group.scratch().packing(device, std::ssize(part))};
                  upload(group, to.name(), {&piece, 1});
                  unpack_box("upload " + to.name(), to, device, box, piece.device);
                });
}

void download_rows(void* to, Index count, const ArrayState& from, Index first_row,
                   Audience audience) {
  GroupState& group = from.group_state();
  group.require_outside_step("makes the host wait for", from.name());
  const Interval rows = host_rows(from, first_row, count);
  auto* host = static_cast<std::byte*>(to);
  const bool is_local_only = audience == Audience::first_rank && group.ranks().rank() != 0;
  if (from.shape().is_in_file_order())
    return download_for(audience, from, pieces_of(from, rows, host, is_local_only));
  std::vector<std::byte> part;
  for_each_part(from, rows, is_local_only,
                [&](DeviceId device, const Box& box, Index at, const Extents& strides) {
                  part.resize(box.size() * from.element_bytes());
                  const HostPiece<std::byte> piece{
                      part.data(), pack_box("download " + from.name(), from, device, box,
                                            group.scratch().packing(device, std::ssize(part)))};
                  download_for(audience, from, {&piece, 1});
                  box_copy(box, strides, c_order_strides(box), from.element_bytes())
                      .run_on_host(host + at, part.data());
                });
}

void copy_array(ArrayState& to, const ArrayState& from) {
  to.require_same_group(from, "deep_copy");
  require_extents(to.name(), to.shape(), from.name(), from.extents());
  if (&to == &from) return;
  GroupState& group = to.group_state();
  group.require_stoppable_step("has a deep_copy into", to.name());
  group.note({"deep_copy", {to.as_argument(), from.as_argument()}});
  move_elements("deep_copy " + to.name(), to.shards(), from.shards());
  to.mark_written();
}

}  // namespace pk::detail
