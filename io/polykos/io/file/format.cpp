#include <polykos/io/file/format.hpp>

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <fstream>

#include <polykos/io/detail/text.hpp>
#include <polykos/io/format.hpp>
#include <polykos/io/text_file.hpp>
#include <polykos/support/error.hpp>

namespace pk::io {
namespace fs = std::filesystem;

namespace detail {
namespace {

[[noreturn]] void refuse(const fs::path& path, std::string_view problem) {
  throw InputError(fmt::format("{} {}", printable(path.native()), problem));
}

std::string bytes_at(std::ifstream& file, std::streamoff offset, std::size_t count) {
  std::string bytes(count, '\0');
  file.seekg(offset).read(bytes.data(), std::ssize(bytes));
  bytes.resize(file.gcount());
  return bytes;
}

bool has_banner(const fs::path& path) {
  TextFile file(path);
  while (const auto line = file.next_line()) {
    const std::size_t start = line->find_first_not_of(" \t");
    if (start == std::string_view::npos) continue;
    return lower_case(line->substr(start, 14)).find("%matrixmarket") != std::string::npos;
  }
  return false;
}

}  // namespace

// HDF5 would wait forever on a pipe, and words the other causes poorly.
void require_readable_file(const fs::path& path) {
  if (access(path.c_str(), R_OK) != 0) {
    const int error = errno;
    if (error == ENOENT) refuse(path, "does not exist; check the path");
    refuse(path, fmt::format("cannot be read ({}); check the path and its permissions",
                             std::generic_category().message(error)));
  }
  std::error_code ignored;
  if (fs::is_directory(path, ignored)) refuse(path, "is a folder; name a file");
  if (!fs::is_regular_file(path, ignored)) {
    refuse(path, "is not a regular file; save the data to one first");
  }
}

void refuse_foreign_format(const fs::path& path) {
  constexpr std::string_view compressed = "is compressed; unpack it first";
  constexpr std::string_view classic =
      "is classic netCDF, not HDF5; convert it with 'nccopy -k nc4'";
  constexpr std::array<std::pair<std::string_view, std::string_view>, 14> signs{{
      {"CDF\x01", classic},
      {"CDF\x02", classic},
      {"CDF\x05", classic},
      {"MATLAB 5.0", "is an older MATLAB file, not HDF5; save it again with '-v7.3'"},
      {"\x0E\x03\x13\x01", "is HDF4, not HDF5; convert it with 'h4toh5'"},
      {"\x93NUMPY", "is a NumPy file, not HDF5; save the array with h5py"},
      {"\x1F\x8B", compressed},
      {"BZh9", compressed},
      {"\xFD\x37zXZ", compressed},
      {"\x28\xB5\x2F\xFD", compressed},
      {"PK\x03\x04", "is a zip archive or a workbook; unpack it, or save the sheet as CSV"},
      {"\xD0\xCF\x11\xE0", "is a workbook; save the sheet as CSV"},
      {"version https://git-lfs", "is a Git LFS pointer, not the data; run 'git lfs pull'"},
      {"<!DOCTYPE html", "is a web page, not the data; download the file itself"},
  }};
  std::ifstream file(path, std::ios::binary);
  const std::string start = bytes_at(file, 0, 32);
  for (const auto& [sign, problem] : signs) {
    if (start.starts_with(sign)) refuse(path, problem);
  }
}

bool has_hdf5_signature(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  for (std::streamoff offset = 0; file; offset = std::max<std::streamoff>(2 * offset, 512)) {
    if (bytes_at(file, offset, 8) == "\x89HDF\r\n\x1A\n") return true;
  }
  return false;
}

bool has_hdf5_extension(const fs::path& path) {
  constexpr std::array extensions{".h5", ".hdf5", ".hdf", ".he5", ".nc", ".nc4", ".mat"};
  return std::ranges::count(extensions, lower_case(path.extension().native())) > 0;
}

}  // namespace detail

Format format_of(const Location& location) {
  using namespace detail;
  const fs::path& path = location.file;
  require_readable_file(path);
  if (has_hdf5_signature(path) || has_hdf5_extension(path)) return Format::hdf5;
  refuse_foreign_format(path);
  const std::string extension = lower_case(path.extension().native());
  if (extension == ".gz") refuse(path, "is named as a compressed file; unpack it, or rename it");
  const bool is_matrix = extension == ".mtx" || extension == ".mm" || has_banner(path);
  if (is_matrix && !location.dataset.empty()) {
    refuse(path, "is a Matrix Market file, which has no datasets or columns; name the file alone");
  }
  return is_matrix ? Format::matrix_market : Format::table;
}

}  // namespace pk::io
