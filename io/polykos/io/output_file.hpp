#pragma once

#include <filesystem>
#include <memory>
#include <string_view>

// Writing files without losing any.
namespace pk::io {
namespace detail {
class StagedFile;
}

/// Whether both paths lead to one file, through whatever links, or would once it is made.
bool is_same_file(const std::filesystem::path& first, const std::filesystem::path& second);

/// What an output holds.
enum class FileKind {
  hdf5,   ///< Not a checkpoint, nor a file of MATLAB or netCDF.
  html,   ///< A report.
  csv,    ///< As `polykos scale` writes it.
  trace,  ///< As `--trace` writes it.
};

/// Throws UsageError, naming `option`, if `path` leads to a file that holds something else than
/// `kind`. Call it before replacing a file whose name a person typed: in `--output *.mtx`, it is an
/// input's.
void require_replaceable(const std::filesystem::path& path, FileKind kind, std::string_view option);

/// A text file that appears whole or not at all. It replaces whatever the target holds. One thread
/// at a time may use it.
class TextWriter {
 public:
  /// Throws WriteError at once if `path` cannot be written. Follows a symbolic link, and keeps an
  /// existing file's permissions.
  explicit TextWriter(std::filesystem::path path);
  TextWriter(const TextWriter&) = delete;
  TextWriter& operator=(const TextWriter&) = delete;
  ~TextWriter();

  /// Appends, without a buffer. Throws WriteError.
  void write(std::string_view text);

  /// Makes the file durable and renames it over the target. No call may follow.
  void commit();

 private:
  std::unique_ptr<detail::StagedFile> file_;
};

}  // namespace pk::io
