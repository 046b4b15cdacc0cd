#include <algorithm>

#include <polykos/io/array_io.hpp>
#include <polykos/io/detail/agreement.hpp>
#include <polykos/io/detail/slabs.hpp>
#include <polykos/io/detail/text.hpp>
#include <polykos/io/hdf5/collective_write.hpp>
#include <polykos/io/hdf5/writer_access.hpp>
#include <polykos/trace/detail/trace.hpp>

namespace pk::io::detail {
namespace {

// Some MPI-IO layers only print a failed write, so they get the file only once its room is safe.
bool suits_parallel_hdf5(const Ranks& ranks, Writer* writer, const SharedFile& file, Index offset,
                         Index bytes) {
  if (!can_write_collectively() || !file.is_shared() || bytes == 0) return false;
  bool is_ready = true;
  on_first_rank(ranks, [&] { is_ready = WriterAccess::flush_for_others(*writer); });
  return on_every_rank(ranks, is_ready && file.secure_room(offset, bytes));
}

}  // namespace

void write_parts(Writer* writer, std::string_view dataset, const pk::detail::ArrayState& array,
                 ValueType type) {
  pk::detail::GroupState& group = array.group_state();
  group.require_outside_step("makes the host wait for", array.name());
  const Ranks& ranks = array.group().ranks();
  const std::vector<Slab> slabs = own_slabs(array);
  std::vector<std::byte> bytes;
  if (!from_first_rank(ranks, writer != nullptr)) return;

  Index offset = 0;
  const SharedFile file(ranks, [&] {
    offset = WriterAccess::reserve(*writer, dataset, type, shape_of(array));
    return WriterAccess::begin_sharing(*writer, true);
  });
  offset = from_first_rank(ranks, offset);
  warn_of_relay(file.warning(), [&](const std::string& text) { group.warn_once(text); });

  pk::detail::IoSpan span("write", file.path());
  const auto values = [&](std::size_t slab) {
    download_slab(array, slabs[slab], bytes);
    span.add_bytes(std::ssize(bytes));
    return std::span<const std::byte>(bytes);
  };
  std::vector<Box> boxes(slabs.size());
  std::ranges::transform(slabs, boxes.begin(), box_in_file, &Slab::box);
  if (!suits_parallel_hdf5(ranks, writer, file, offset, array.size() * array.element_bytes()) ||
      !write_collectively(ranks, file, absolute_name(dataset), boxes, values)) {
    file.write_parts([&](const PutBytes& put) {
      for (std::size_t slab = 0; slab < slabs.size(); ++slab) {
        runs_of(array, slabs[slab].box).for_each(0, values(slab), [&](Index at, auto run) {
          put(offset + at, run);
        });
      }
    });
  }
  if (ranks.rank() == 0) WriterAccess::end_sharing(*writer);
}

}  // namespace pk::io::detail
