#include <polykos/io/detail/slabs.hpp>

#include <algorithm>

#include <polykos/exchange/detail/box_moves.hpp>
#include <polykos/runtime/detail/host_transfer.hpp>

namespace pk::io::detail {

using pk::detail::ArrayState;

namespace {

/// The slab is one index thick in the dimensions before this one.
void cut_slab(Slab slab, int dimension, Index most_elements, std::vector<Slab>& slabs) {
  const Interval all = slab.box.along[dimension];
  const Index layer = slab.box.size() / all.size();
  const Index step = std::max<Index>(most_elements / layer, 1);
  for (Index first = all.begin; first < all.end; first += step) {
    slab.box.along[dimension] = {first, std::min(first + step, all.end)};
    if (layer > most_elements) {
      cut_slab(slab, dimension + 1, most_elements, slabs);
    } else {
      slabs.push_back(slab);
    }
  }
}

}  // namespace

std::vector<Slab> own_slabs(const ArrayState& array) {
  constexpr Index most_bytes = Index{4} << 20;
  const Index most_elements = std::max<Index>(most_bytes / array.element_bytes(), 1);
  std::vector<Slab> slabs;
  for (const DeviceId device : array.group().local_devices()) {
    const Slab whole{device, array.box_on(device)};
    if (whole.box.size() > 0) cut_slab(whole, 0, most_elements, slabs);
  }
  return slabs;
}

std::vector<Index> shape_of(const ArrayState& array) {
  return {array.extents().begin(), array.extents().begin() + array.shape().rank};
}

Box box_in_file(const pk::detail::Box& box) {
  Box in_file;
  for (int dimension = 0; dimension < box.rank; ++dimension) {
    in_file.start.push_back(box.along[dimension].begin);
    in_file.extents.push_back(box.along[dimension].size());
  }
  return in_file;
}

Runs runs_of(const ArrayState& array, const pk::detail::Box& box) {
  return {shape_of(array), box_in_file(box), array.element_bytes()};
}

void download_slab(const ArrayState& array, const Slab& slab, std::vector<std::byte>& bytes) {
  pk::detail::GroupState& group = array.group_state();
  bytes.resize(slab.box.size() * array.element_bytes());
  const bool is_rows = array.shape().is_in_file_order() &&
                       slab.box.size() == slab.box.along[0].size() * array.row_size();
  const pk::detail::HostPiece<std::byte> piece{
      bytes.data(), is_rows ? array.shards().region(slab.device, slab.box.along[0])
                            : pack_box("download " + array.name(), array, slab.device, slab.box,
                                       group.scratch().packing(slab.device, std::ssize(bytes)))};
  pk::detail::download(group, array.name(), {&piece, 1});
}

void upload_slab(const ArrayState& array, const Slab& slab, std::span<const std::byte> bytes) {
  pk::detail::GroupState& group = array.group_state();
  const pk::detail::HostPiece<const std::byte> piece{
      bytes.data(), group.scratch().packing(slab.device, std::ssize(bytes))};
  pk::detail::upload(group, array.name(), {&piece, 1});
  unpack_box("upload " + array.name(), array, slab.device, slab.box, piece.device);
}

}  // namespace pk::io::detail
