#pragma once

#include <atomic>
#include <cstdint>
#include <exception>
#include <filesystem>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include <polykos/comm/ranks.hpp>
#include <polykos/solve/input.hpp>
#include <polykos/solve/stack.hpp>

namespace pk::solve::detail {

/// A matrix that is in memory already, and is such as a reader returns.
struct HeldMatrix {
  std::string name;
  std::shared_ptr<const io::CsrMatrix> matrix;
};

/// The systems in some Matrix Market and HDF5 files, or in memory, in order. Any thread may read
/// them.
class Sources {
 public:
  /// Throws UsageError if two have one name. A file that cannot be opened counts as one matrix,
  /// which cannot be read. `b` and `guess` take the place of every group's own `b` and `x0`.
  explicit Sources(const std::vector<std::string>& locations, std::optional<Given> b = {},
                   std::optional<Given> guess = {});
  explicit Sources(const std::vector<HeldMatrix>& matrices);

  Index size() const { return std::ssize(entries_); }
  /// The group's name, with the place in a stack after it, as in "beam[3]".
  std::string name(Index task) const;
  const std::string& group_name(Index task) const { return entries_[task].name; }
  Place place(Index task) const;
  /// Where its right-hand side and its first guess come from, or nothing for the default.
  std::optional<std::string> origin_of_b(Index task) const;
  std::optional<std::string> origin_of_guess(Index task) const;
  const std::optional<Given>& given_b() const { return b_; }
  const std::optional<Given>& given_guess() const { return guess_; }

  /// The matrix alone.
  std::shared_ptr<const io::CsrMatrix> read(Index task) const;
  /// Throws Unsuitable if the shapes do not fit.
  Input read_system(Index task) const;
  bool is_piped(Index task) const;
  /// Reads a piped matrix now, so that it can be read any number of times. No other thread may be
  /// reading.
  void hold(Index task) const;
  std::vector<std::filesystem::path> paths() const;
  /// Throws InputError unless all ranks have the same names and matrices.
  void require_same_on(const Ranks& ranks) const;
  /// A hash of the names and contents, in order. The ranks read them all between them.
  std::uint64_t digest(const Ranks& ranks) const;

  /// Hold this while HDF5 reads or writes a system. For a small one that is dozens of short
  /// calls, and threads that hand HDF5's lock back and forth at each take twice as long.
  std::unique_lock<std::mutex> take_turn() const;

 private:
  struct File {
    std::filesystem::path path;
    std::unique_ptr<io::CsrFile> groups{};
    std::unique_ptr<io::Hdf5File> datasets{};
    mutable std::exception_ptr fault{};
    mutable std::shared_ptr<const io::CsrMatrix> held{};
  };
  /// A group's own dataset. It has no name unless the group has it and it is wanted.
  struct Own {
    std::string name{};
    /// Open for all of a stack's members.
    std::shared_ptr<const io::Reader> of_stack{};
  };
  struct Entry {
    std::string name;
    std::size_t file;
    Own b{};
    Own guess{};
    bool is_plain = false;
    std::shared_ptr<const Stack> stack{};
    Index member = 0;
    std::exception_ptr fault{};
  };

  std::uint64_t digest_of_contents(Index task) const;
  void require_same_contents_on(const Ranks& ranks) const;
  void require_rereadable(std::string_view reader) const;
  void add(const std::string& location);
  void add_groups(const std::vector<io::Item>& items);
  void add_plain_group(Entry entry);
  std::optional<Columns> read_own(Index task, const Own& own, Index rows) const;
  void require_distinct_names() const;

  std::optional<Given> b_;
  std::optional<Given> guess_;
  std::vector<File> files_;
  std::vector<Entry> entries_;
  mutable std::mutex turn_;
  mutable std::atomic<bool> last_was_large_{false};
};

}  // namespace pk::solve::detail
