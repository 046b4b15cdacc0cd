#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <polykos/comm/ranks.hpp>
#include <polykos/support/index.hpp>

namespace pk::io::detail {

/// The length and zlib's CRC-32 of some bytes. Those of parts join to that of the whole.
struct Checksum {
  Index bytes = 0;
  std::uint32_t crc32 = 0;

  void add(std::span<const std::byte> more);
  void add(const Checksum& more);
  bool operator==(const Checksum&) const = default;
};

/// One rank's term of the CRC-32 of some bytes, of which it has any parts in any order. The terms
/// of all ranks XOR to the CRC, since that of A and then B is A's, shifted by B's length, XOR B's.
class CrcTerm {
 public:
  explicit CrcTerm(Index all_bytes) : all_bytes_(all_bytes) {}

  void add(Index offset, std::span<const std::byte> part);
  std::uint32_t value() const;

 private:
  Index all_bytes_;
  /// Of the parts since the offsets last fell, with the gaps between them.
  Checksum rising_;
  std::uint32_t earlier_ = 0;
};

/// The CRC that each of the ranks' terms is part of. All ranks call it, with equally many.
std::vector<std::uint32_t> join_terms(const Ranks& ranks, std::span<const CrcTerm> own);

/// The size of the HDF5 user block that holds the seal.
inline constexpr Index seal_bytes = 512;
inline constexpr std::string_view seal_title = "Polykos checkpoint\n";

/// The first bytes of a checkpoint, given all that follow. They let every byte be verified before
/// HDF5, which may crash on a damaged file, reads any.
std::string seal_for(const Checksum& rest);

/// The first few bytes of a regular file, which tell whose it is. Empty if they cannot be read.
std::string first_bytes(const std::filesystem::path& path);
/// Whether this is a regular file, and no link to one, that is empty or starts with `title`.
bool is_empty_or_starts_with(const std::filesystem::path& path, std::string_view title);

/// A regular file, open for reading. Every fault is an InputError that names it.
class StoredBytes {
 public:
  explicit StoredBytes(std::filesystem::path path);
  StoredBytes(const StoredBytes&) = delete;
  StoredBytes& operator=(const StoredBytes&) = delete;
  ~StoredBytes();

  Index size() const { return size_; }
  void read(Index offset, std::span<std::byte> out) const;
  Checksum checksum(Index begin, Index end) const;
  /// Throws InputError with the path followed by `fault`.
  [[noreturn]] void refuse(const std::string& fault) const;

 private:
  [[noreturn]] void fail(int error) const;

  std::filesystem::path path_;
  int descriptor_ = -1;
  Index size_ = 0;
};

}  // namespace pk::io::detail
