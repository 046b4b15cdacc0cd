#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include <polykos/io/array_io.hpp>
#include <polykos/io/detail/slabs.hpp>
#include <polykos/io/detail/source.hpp>
#include <polykos/runtime/detail/host_transfer.hpp>

namespace pk::io::detail {
namespace {

// Each slab is put in the array's order on the devices.
void upload_by_rows(pk::detail::ArrayState& array, const Source& source, ValueType type) {
  const Index row_size = array.size() / std::max<Index>(array.extents()[0], 1);
  const Index bytes = array.element_bytes();
  for_each_slab<std::byte>(
      array.extents()[0], row_size * bytes, [&](Index first, std::span<std::byte> slab) {
        const Index count = std::ssize(slab) / bytes;
        source.read_as(type, {first * row_size, first * row_size + count}, slab.data());
        pk::detail::upload_rows(array, first, slab.data(), count);
      });
}

/// Runs that lie close together are one read, since a read costs more than a short gap.
void read_runs(const Source& source, ValueType type, const Runs& runs, std::span<std::byte> out) {
  constexpr Index longest_gap = Index{16} << 10;
  constexpr Index longest_read = Index{4} << 20;
  const auto width = static_cast<Index>(type.bytes());
  std::vector<std::pair<Index, std::span<std::byte>>> near;
  Interval covered;
  std::vector<std::byte> bytes;
  const auto read_near = [&] {
    bytes.resize(covered.size());
    source.read_as(type, {covered.begin / width, covered.end / width}, bytes.data());
    for (const auto& [offset, run] : near) {
      std::copy_n(&bytes[offset - covered.begin], run.size(), run.begin());
    }
    near.clear();
  };
  runs.for_each(0, out, [&](Index offset, std::span<std::byte> run) {
    if (offset - covered.end > longest_gap || covered.size() > longest_read) read_near();
    covered = {near.empty() ? offset : covered.begin, offset + std::ssize(run)};
    near.emplace_back(offset, run);
  });
  read_near();
}

void upload_own_boxes(pk::detail::ArrayState& array, const Source& source, ValueType type) {
  std::vector<Slab> slabs = own_slabs(array);
  // In the file's order, so that compressed chunks are unpacked once.
  std::ranges::stable_sort(slabs, {}, [](const Slab& slab) { return slab.box.along[0].begin; });
  std::vector<std::byte> bytes;
  for (const Slab& slab : slabs) {
    bytes.resize(slab.box.size() * array.element_bytes());
    read_runs(source, type, runs_of(array, slab.box), bytes);
    upload_slab(array, slab, bytes);
  }
}

void upload_own_shards(pk::detail::ArrayState& array, const Source& source, ValueType type,
                       Index first) {
  const Index bytes = array.element_bytes();
  std::vector<pk::detail::Region> shards;
  for (const DeviceId device : array.group_state().local_ids()) {
    shards.push_back(array.shards().own_region(device));
  }
  pk::detail::upload_in_place(
      array.group_state(), array.name(), shards, source.about().reads_in_parallel,
      [&](Interval part, std::byte* pinned) {
        source.read_as(type, {first + part.begin / bytes, first + part.end / bytes}, pinned);
      });
}

}  // namespace

void upload(pk::detail::ArrayState& array, const Reader& reader, ValueType type) {
  const Source& source = source_of(reader);
  const bool fits =
      array.shape().rank == 1
          ? array.size() == reader.size()
          : std::equal(reader.shape().begin(), reader.shape().end(), array.extents().begin());
  if (!fits) {
    throw InputError(fmt::format("{} is {}, and array '{}' is {}", reader.location().file.native(),
                                 fmt::join(reader.shape(), " x "), array.name(),
                                 array.shape().text()));
  }
  array.group_state().require_outside_step("copies host values into", array.name());
  const Interval rows = pk::detail::local_host_rows(array);
  const Index row_size = array.size() / std::max<Index>(array.extents()[0], 1);
  source.expect({rows.begin * row_size, rows.end * row_size});
  array.mark_written();
  if (array.shape().is_in_file_order()) {
    upload_own_shards(array, source, type, rows.begin * row_size);
  } else if (array.group_state().spans_ranks()) {
    upload_own_boxes(array, source, type);
  } else {
    upload_by_rows(array, source, type);
  }
}

}  // namespace pk::io::detail
