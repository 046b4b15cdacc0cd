#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <polykos/comm/ranks.hpp>
#include <polykos/io/checkpoint/checksum.hpp>
#include <polykos/io/detail/checkpoint_item.hpp>
#include <polykos/io/file/shared_file.hpp>
#include <polykos/io/file/staged_file.hpp>

// The format that docs/formats.md describes. HDF5 lays the file out; the values are contiguous,
// so they move in slabs at known offsets, without its lock.
namespace pk::io::detail {

inline constexpr Index checkpoint_format_version = 1;

/// Names and values.
using CheckpointParameters = std::vector<std::pair<std::string, std::string>>;

struct CheckpointHeader {
  Index step = 0;
  CheckpointParameters parameters;
  /// Of the start of the segments file. No bytes if there are no segments.
  Checksum segments;
  bool were_segments_discarded = false;
};

using TakeSlab = std::function<void(std::span<const std::byte>)>;
/// Gives this rank's bytes of the dataset with this number, each with its offset in the dataset.
using StreamItem = std::function<void(std::size_t, const PutBytes&)>;
/// Fills bytes from an offset in a dataset.
using GetBytes = std::function<void(Index offset, std::span<std::byte> bytes)>;

/// Writes a whole checkpoint into rank 0's file; the others pass null. Rank 0 lays it out, and each
/// rank adds what its `stream` gives. All throw if one does. Returns `SharedFile::warning`.
std::string write_checkpoint(const Ranks& ranks, StagedFile* file, const CheckpointHeader& header,
                             const std::vector<CheckpointLayout>& datasets,
                             const StreamItem& stream);

/// A checkpoint whose every byte has been verified, each rank taking a share. The ranks open and
/// read it together, and all throw if one does.
class CheckpointFile {
 public:
  struct Dataset {
    CheckpointLayout layout;
    Index offset = 0;
    std::uint32_t crc32 = 0;
  };

  /// Throws InputError if it is missing or damaged. Of a newer format, only the version is read.
  explicit CheckpointFile(const std::filesystem::path& path, Ranks ranks = {});

  const std::filesystem::path& path() const { return path_; }
  Index format_version() const { return format_version_; }
  const CheckpointHeader& header() const { return header_; }
  /// Null if there is none of that name.
  const Dataset* find(const std::string& name) const;
  /// Lets `work` read this rank's part of the values. Together the ranks read each byte once.
  void read_parts(const Dataset& dataset, const std::function<void(const GetBytes&)>& work) const;
  /// Gives every rank all the values, in one piece.
  void read_whole(const Dataset& dataset, const TakeSlab& take) const;

 private:
  /// Returns the seal.
  std::string open_on_every_rank();
  void verify(const std::string& seal) const;
  void require_unchanged(const Dataset& dataset, std::uint32_t crc32) const;

  std::filesystem::path path_;
  Ranks ranks_;
  std::optional<StoredBytes> bytes_;
  Index format_version_ = 0;
  CheckpointHeader header_;
  std::map<std::string, Dataset> datasets_;
};

}  // namespace pk::io::detail
