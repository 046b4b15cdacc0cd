#include <polykos/io/file/write_behind.hpp>

#include <fcntl.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include <polykos/io/hdf5/output_calls.hpp>

namespace pk::io::detail {

int WriteBehind::Batch::write_to(int descriptor) const noexcept {
  std::span<const std::byte> left = bytes;
  for (const auto& [offset, size] : extents) {
    if (const int error = write_fully(descriptor, offset, left.first(size))) return error;
    left = left.subspan(size);
  }
  return 0;
}

int WriteBehind::write(std::uint64_t offset, std::span<const std::byte> bytes) noexcept {
  constexpr std::size_t batch_bytes = std::size_t{1} << 20;
  try {
    collected_.bytes.insert(collected_.bytes.end(), bytes.begin(), bytes.end());
    std::vector<Batch::Extent>& extents = collected_.extents;
    if (extents.empty() || extents.back().offset + extents.back().size != offset) {
      extents.push_back({offset, 0});
    }
    extents.back().size += bytes.size();
    if (collected_.bytes.size() < batch_bytes) return 0;
    const int error = wait();
    std::swap(collected_, sent_);
    // Where the system refuses a thread, the next wait does the work.
    sending_ = std::async(std::launch::async | std::launch::deferred, [this] {
      const int failure = sent_.write_to(descriptor_);
      // So that the last sync has little to wait for.
      sync_file_range(descriptor_, 0, 0, SYNC_FILE_RANGE_WRITE);
      return failure;
    });
    return error;
  } catch (const std::exception&) {
    return ENOMEM;
  }
}

int WriteBehind::wait() noexcept {
  const int error = sending_.valid() ? sending_.get() : 0;
  sent_.extents.clear();
  sent_.bytes.clear();
  return error;
}

int WriteBehind::finish() noexcept {
  const int earlier = wait();
  const int error = std::exchange(collected_, {}).write_to(descriptor_);
  return earlier != 0 ? earlier : error;
}

void WriteBehind::overlay(std::uint64_t offset, std::span<std::byte> bytes) const noexcept {
  for (const Batch* batch : {&sent_, &collected_}) {
    const std::byte* from = batch->bytes.data();
    for (const Batch::Extent& extent : batch->extents) {
      const std::uint64_t begin = std::max(offset, extent.offset);
      const std::uint64_t end = std::min(offset + bytes.size(), extent.offset + extent.size);
      if (begin < end) {
        std::copy_n(from + (begin - extent.offset), end - begin, bytes.data() + (begin - offset));
      }
      from += extent.size;
    }
  }
}

}  // namespace pk::io::detail
