#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>

#include <polykos/io/file/staged_file.hpp>
#include <polykos/io/writer.hpp>

namespace pk::io::detail {

/// A whole new HDF5 structure, written into unused space of a file that has one already. Readers
/// find a structure through the superblock at offset 0, so the file changes only when that is
/// stored, in one write. Its datasets may adopt values that lie in the file.
struct Revision {
  using Superblock = std::array<std::byte, 256>;

  std::shared_ptr<StagedFile> file;
  /// Where HDF5's next allocation goes.
  std::uint64_t next = 0;
  /// The end of the values to adopt.
  std::uint64_t least_end = 0;
  /// Is given the finished revision, when its Writer commits.
  std::function<void(const Revision&)> publish{};

  // The rest is between the Writer and its driver.

  /// Set once HDF5 has allocated it.
  std::optional<Superblock> superblock{};
  /// Where the values of the dataset that is being created lie.
  std::optional<std::uint64_t> adopted{};

  std::uint64_t end() const { return superblock ? std::max(next, least_end) : 0; }

  static Writer open(Revision revision);
  static void adopt(Writer& writer, const std::string& dataset, ElementType type,
                    std::span<const Index> shape, std::uint64_t offset);
};

}  // namespace pk::io::detail
