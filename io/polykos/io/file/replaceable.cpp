#include <fmt/format.h>

#include <array>
#include <fstream>
#include <string>

#include <polykos/io/detail/text.hpp>
#include <polykos/io/file/input_file.hpp>
#include <polykos/io/output_file.hpp>
#include <polykos/support/error.hpp>
#include <polykos/support/text.hpp>
#include <polykos/trace/location.hpp>

namespace pk::io {
namespace {

bool is_netcdf(const std::filesystem::path& path) {
  const detail::LibraryLock lock;
  try {
    return H5Aexists(detail::open_input_file(path).id(), "_NCProperties") > 0;
  } catch (const InputError&) {
    // An old output that is damaged, or locked by its reader, may still be replaced.
    return false;
  }
}

bool holds_kind(const std::filesystem::path& path, std::string_view start, FileKind kind) {
  if (kind == FileKind::trace) return begins_like_trace(start);
  // In a checkpoint and in MATLAB's files, the signature follows a user block.
  if (kind == FileKind::hdf5) return start.starts_with("\x89HDF\r\n\x1A\n") && !is_netcdf(path);
  const std::string line = detail::lower_case(start.substr(0, start.find('\n')));
  if (kind == FileKind::html)
    return line.starts_with("<!doctype html") || line.starts_with("<html");
  // CSV has no signature, and any other table may be somebody's data.
  return line.starts_with("devices,");
}

}  // namespace

void require_replaceable(const std::filesystem::path& path, FileKind kind,
                         std::string_view option) {
  std::error_code ignored;
  // The writer refuses what is no regular file.
  if (!is_regular_file(path, ignored) || file_size(path, ignored) == 0) return;
  std::string start(4096, '\0');
  start.resize(
      std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start)).gcount());
  if (holds_kind(path, start, kind)) return;
  constexpr std::array kinds{"a plain HDF5 file", "an HTML page", "a table of device counts",
                             "a trace"};
  constexpr std::array endings{"h5", "html", "csv", "json"};
  const auto index = static_cast<std::size_t>(kind);
  throw UsageError(fmt::format(
      "{} would replace {}, which is not {}; name a new .{} file, or remove that one first", option,
      pk::printable(path.native()), kinds.at(index), endings.at(index)));
}

}  // namespace pk::io
