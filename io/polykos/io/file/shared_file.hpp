#pragma once

#include <filesystem>
#include <functional>
#include <span>
#include <string>

#include <polykos/comm/ranks.hpp>
#include <polykos/io/hdf5/output_calls.hpp>

namespace pk::io::detail {

using Warn = std::function<void(const std::string&)>;
/// Takes the bytes that belong at an offset.
using PutBytes = std::function<void(Index offset, std::span<const std::byte> bytes)>;

/// A file that rank 0 has open, and that every rank writes parts of.
///
/// The others write it themselves only after a proof: they read back a random number that rank 0
/// has put in it, and then a second one in the same place. Another disk fails the first. A file
/// system whose machines keep stale pages fails the second; it would lose one of two writes to a
/// page.
class SharedFile {
 public:
  /// All ranks make it together, and all throw if one does. Only rank 0 calls `open`.
  SharedFile(Ranks ranks, const std::function<OpenedFile()>& open);

  /// Whether every rank can write it. The same on all.
  bool is_shared() const { return is_shared_; }
  /// The name under which all ranks find it, and the one for messages.
  const std::filesystem::path& name() const { return name_; }
  const std::filesystem::path& path() const { return path_; }
  /// For `warn_of_relay`. Empty on other ranks than 0, and if it is shared.
  const std::string& warning() const { return warning_; }

  /// For any thread of rank 0, or of any rank if it is shared. Throws WriteError.
  void write(Index offset, std::span<const std::byte> bytes) const;
  /// Afterwards, rank 0's sync of the file also covers what this rank has written.
  void sync() const;
  /// Whether these bytes now have their room on the disk, and may be written by this process.
  bool secure_room(Index offset, Index bytes) const;

  /// Writes and syncs what each rank's `own` gives: through rank 0, one rank at a time, unless it
  /// is shared. All ranks call it, and all throw if one does.
  void write_parts(const std::function<void(const PutBytes&)>& own) const;

 private:
  struct Descriptor {
    Descriptor() = default;
    Descriptor(const Descriptor&) = delete;
    Descriptor& operator=(const Descriptor&) = delete;
    ~Descriptor();
    int number = -1;
  };

  void prove_sharing();
  bool is_seen_by_all(Index offset, std::uint64_t token, int open_error);
  void send_parts(const std::function<void(const PutBytes&)>& own) const;
  void receive_parts(const std::function<void(const PutBytes&)>& own) const;

  Ranks ranks_;
  std::filesystem::path name_;
  std::filesystem::path path_;
  Descriptor file_;
  bool is_shared_ = true;
  bool is_on_first_machine_ = true;
  std::string warning_;
};

/// Passes on the first warning that this process meets, since the others have the same cause.
void warn_of_relay(const std::string& warning, const Warn& warn);

}  // namespace pk::io::detail
