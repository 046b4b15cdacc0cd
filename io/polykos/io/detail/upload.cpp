#include <fmt/format.h>
#include <fmt/ranges.h>

#include <polykos/io/array_io.hpp>
#include <polykos/io/detail/source.hpp>
#include <polykos/runtime/detail/host_transfer.hpp>

namespace pk::io::detail {
namespace {

// Each slab is put in the array's order on the devices.
void upload_by_slabs(pk::detail::ArrayState& array, const Source& source, ValueType type) {
  const pk::detail::Interval rows = pk::detail::local_host_rows(array);
  const Index row_size = array.size() / std::max<Index>(array.extents()[0], 1);
  const Index bytes = array.element_bytes();
  source.expect({rows.begin * row_size, rows.end * row_size});
  array.mark_written();
  for_each_slab<std::byte>(
      rows.size(), row_size * bytes, [&](Index first, std::span<std::byte> slab) {
        const Index begin = (rows.begin + first) * row_size;
        source.read_as(type, {begin, begin + std::ssize(slab) / bytes}, slab.data());
        pk::detail::upload_rows(array, rows.begin + first, slab.data(), std::ssize(slab) / bytes);
      });
}

}  // namespace

void upload(pk::detail::ArrayState& array, const Reader& reader, ValueType type) {
  const Source& source = source_of(reader);
  const auto bytes = static_cast<Index>(type.bytes());
  const bool fits =
      array.shape().rank == 1
          ? array.size() == reader.size()
          : std::equal(reader.shape().begin(), reader.shape().end(), array.extents().begin());
  if (!fits) {
    throw InputError(fmt::format("{} is {}, and array '{}' is {}", reader.location().file.native(),
                                 fmt::join(reader.shape(), " x "), array.name(),
                                 array.shape().text()));
  }
  if (!array.shape().is_in_file_order()) return upload_by_slabs(array, source, type);
  std::vector<pk::detail::Region> shards;
  for (const DeviceId device : array.group_state().ids()) {
    shards.push_back(array.shards().own_region(device));
  }
  const pk::detail::Interval rows = pk::detail::local_host_rows(array);
  source.expect({rows.begin * array.row_size(), rows.end * array.row_size()});
  array.mark_written();
  pk::detail::upload_in_place(
      array.group_state(), array.name(), shards, source.about().reads_in_parallel,
      [&](Interval part, std::byte* pinned) {
        source.read_as(type, {part.begin / bytes, part.end / bytes}, pinned);
      });
}

}  // namespace pk::io::detail
