#include <polykos/io/file/read_fully.hpp>

#include <unistd.h>

#include <cerrno>

namespace pk::io::detail {

ReadResult read_fully(int descriptor, std::uint64_t offset, std::span<std::byte> out) noexcept {
  std::size_t done = 0;
  while (done < out.size()) {
    const ssize_t count =
        pread(descriptor, out.data() + done, out.size() - done, static_cast<off_t>(offset + done));
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) return {done, count < 0 ? errno : 0};
    done += static_cast<std::size_t>(count);
  }
  return {done, 0};
}

}  // namespace pk::io::detail
