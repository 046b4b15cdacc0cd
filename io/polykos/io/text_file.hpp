#pragma once

#include <filesystem>
#include <fstream>
#include <optional>
#include <string>
#include <string_view>

#include <polykos/support/index.hpp>

namespace pk::io {

/// A text file, line by line. Its lines may end in LF, CRLF or CR. It is taken as UTF-8, and other
/// bytes pass unchanged, unless a byte order mark declares UTF-16. Every fault is an InputError.
class TextFile {
 public:
  /// In bytes. A longer line is refused.
  static constexpr std::size_t longest_line = std::size_t{64} << 20;

  /// Opens the file, before its first line.
  explicit TextFile(std::filesystem::path path);

  /// Without its ending, and valid until the next call. Nothing at the end of the file.
  std::optional<std::string_view> next_line();
  /// Of the line that was read last, from 1.
  Index line_number() const { return line_number_; }

  /// Throws InputError with the file, the line and this cause.
  [[noreturn]] void fail(std::string_view cause) const;
  /// Some of the file's text, fit for a one-line message.
  static std::string quote(std::string_view text);

 private:
  bool read_block();

  std::filesystem::path path_;
  std::filebuf file_;
  std::string block_;
  std::size_t used_ = 0;  // of the block
  std::string line_;
  Index line_number_ = 0;
  bool follows_carriage_return_ = false;
};

/// Whether this is a file with HDF5's signature.
bool is_hdf5(const std::filesystem::path& path);

}  // namespace pk::io
