#include <polykos/io/checkpoint/checksum.hpp>

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <utility>
#include <vector>

#include <polykos/io/detail/text.hpp>
#include <polykos/io/file/read_fully.hpp>
#include <polykos/support/error.hpp>

namespace pk::io::detail {

void Checksum::add(std::span<const std::byte> more) {
  if (more.empty()) return;  // zlib starts again at a null pointer
  crc32 = static_cast<std::uint32_t>(
      crc32_z(crc32, reinterpret_cast<const Bytef*>(more.data()), more.size()));
  bytes += std::ssize(more);
}

void Checksum::add(const Checksum& more) {
  crc32 = static_cast<std::uint32_t>(crc32_combine(crc32, more.crc32, more.bytes));
  bytes += more.bytes;
}

void CrcTerm::add(Index offset, std::span<const std::byte> part) {
  if (offset < rising_.bytes) {
    earlier_ = value();
    rising_ = {};
  }
  if (offset > rising_.bytes) rising_.add(Checksum{offset - rising_.bytes, 0});
  rising_.add(part);
}

std::uint32_t CrcTerm::value() const {
  Checksum shifted = rising_;
  shifted.add(Checksum{all_bytes_ - rising_.bytes, 0});
  return earlier_ ^ shifted.crc32;
}

std::vector<std::uint32_t> join_terms(const Ranks& ranks, std::span<const CrcTerm> own) {
  std::vector<std::uint32_t> values(own.size());
  std::ranges::transform(own, values.begin(), &CrcTerm::value);
  std::vector<std::uint32_t> others(own.size());
  pk::detail::join_in_order(ranks, std::as_writable_bytes(std::span(values)),
                            std::as_writable_bytes(std::span(others)), [&](bool /*is_own_first*/) {
                              std::ranges::transform(values, others, values.begin(),
                                                     std::bit_xor());
                            });
  return values;
}

std::string seal_for(const Checksum& rest) {
  std::string seal = fmt::format("{}bytes {}\ncrc32 {:08x}\n", seal_title, rest.bytes, rest.crc32);
  seal.resize(seal_bytes);
  return seal;
}

std::string first_bytes(const std::filesystem::path& path) {
  std::error_code ignored;
  if (!is_regular_file(path, ignored)) return {};
  std::string start(seal_bytes, '\0');
  start.resize(std::ifstream(path, std::ios::binary).read(start.data(), seal_bytes).gcount());
  return start;
}

bool is_empty_or_starts_with(const std::filesystem::path& path, std::string_view title) {
  std::error_code ignored;
  return is_regular_file(symlink_status(path, ignored)) &&
         (file_size(path, ignored) == 0 || first_bytes(path).starts_with(title));
}

StoredBytes::StoredBytes(std::filesystem::path path) : path_(std::move(path)) {
  std::error_code error;
  size_ = static_cast<Index>(std::filesystem::file_size(path_, error));
  if (error) fail(error.value());
  descriptor_ = open(path_.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor_ < 0) fail(errno);
}

StoredBytes::~StoredBytes() { close(descriptor_); }

void StoredBytes::read(Index offset, std::span<std::byte> out) const {
  const auto [bytes, error] = read_fully(descriptor_, offset, out);
  if (error != 0) fail(error);
  if (bytes < out.size()) refuse("is damaged (it is cut short)");
}

Checksum StoredBytes::checksum(Index begin, Index end) const {
  constexpr Index slab_bytes = Index{1} << 20;
  Checksum sum;
  std::vector<std::byte> slab;
  for (Index offset = begin; offset < end; offset += slab_bytes) {
    slab.resize(std::min(slab_bytes, end - offset));
    read(offset, slab);
    sum.add(slab);
  }
  return sum;
}

void StoredBytes::refuse(const std::string& fault) const {
  throw InputError(fmt::format("{} {}", printable(path_.native()), fault));
}

void StoredBytes::fail(int error) const {
  if (error == ENOENT) refuse("is missing");
  refuse(fmt::format("cannot be read ({})", std::generic_category().message(error)));
}

}  // namespace pk::io::detail
