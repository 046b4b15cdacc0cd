#pragma once

#include <atomic>
#include <cstdint>
#include <exception>
#include <filesystem>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include <polykos/comm/ranks.hpp>
#include <polykos/io/read_options.hpp>
#include <polykos/io/sparse.hpp>

namespace pk::solve::detail {

/// The matrices in some Matrix Market and HDF5 files, in order. Any thread may read them.
class Sources {
 public:
  /// Throws UsageError if two have one name. A file that cannot be opened counts as one matrix,
  /// which cannot be read.
  explicit Sources(const std::vector<std::string>& locations);

  Index size() const { return std::ssize(entries_); }
  const std::string& name(Index task) const { return entries_[task].name; }
  io::CsrMatrix read(Index task) const;
  std::vector<std::filesystem::path> paths() const;
  /// Throws InputError unless all ranks have the same names and matrices.
  void require_same_on(const Ranks& ranks) const;
  /// A hash of the names and contents, in order. The ranks read them all between them.
  std::uint64_t digest(const Ranks& ranks) const;

  /// Hold this while reading or writing a system in HDF5. For a small one that is dozens of short
  /// calls, and threads that hand HDF5's lock back and forth at each take twice as long.
  std::unique_lock<std::mutex> take_turn() const;

 private:
  struct File {
    std::filesystem::path path;
    std::unique_ptr<io::CsrFile> groups{};
    std::exception_ptr fault{};
  };
  struct Entry {
    std::string name;
    std::size_t file;
  };

  std::uint64_t digest_of_contents(Index task) const;
  void require_same_contents_on(const Ranks& ranks) const;
  void require_rereadable(std::string_view reader) const;
  void add(const std::string& location);
  void require_distinct_names() const;

  std::vector<File> files_;
  std::vector<Entry> entries_;
  mutable std::mutex turn_;
  mutable std::atomic<bool> last_was_large_{false};
};

/// A right-hand side: any input of one row or one column.
std::vector<double> read_vector(const std::string& location, const io::ReadOptions& options = {});

}  // namespace pk::solve::detail
