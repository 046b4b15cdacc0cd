#include <polykos/io/array_io.hpp>
#include <polykos/io/detail/source.hpp>
#include <polykos/runtime/detail/host_transfer.hpp>

namespace pk::io::detail {

void upload(pk::detail::ArrayState& array, const Reader& reader, ElementType type) {
  const Source& source = source_of(reader);
  const auto bytes = static_cast<Index>(size_of(type));
  std::vector<pk::detail::Region> shards;
  for (const DeviceId device : array.group_state().ids()) {
    shards.push_back(array.shards().own_region(device));
  }
  const std::vector<DeviceId> local = array.group().local_devices();
  source.expect({array.partition().rows_of(local.front()).begin * array.row_size(),
                 array.partition().rows_of(local.back()).end * array.row_size()});
  array.mark_written();
  pk::detail::upload_in_place(
      array.group_state(), array.name(), shards, source.about().reads_in_parallel,
      [&](Interval part, std::byte* pinned) {
        source.read_as(type, {part.begin / bytes, part.end / bytes}, pinned);
      });
}

}  // namespace pk::io::detail
