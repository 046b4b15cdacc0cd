#include <polykos/io/file/input_file.hpp>

#include <fmt/format.h>

#include <polykos/io/detail/text.hpp>
#include <polykos/io/file/format.hpp>
#include <polykos/support/error.hpp>

namespace pk::io::detail {
namespace {

std::string explain_open_failure(const std::string& cause) {
  const auto mentions = [&](std::string_view words) {
    return cause.find(words) != std::string::npos;
  };
  if (mentions("signature not found"))
    return "is not an HDF5 file; check the path, or convert the file";
  if (mentions("truncated file") || mentions("addr overflow"))
    return "is truncated; copy or download it again";
  if (mentions("already open for write")) {
    return "was left open by a writer; if none is running, repair it with 'h5clear -s'";
  }
  if (mentions("unable to lock")) {
    return "is locked, or cannot be locked; close the program that is writing it, or set "
           "HDF5_USE_FILE_LOCKING=FALSE if the file system has no locks";
  }
  return fmt::format(
      "is damaged, truncated or too new for this HDF5 library ({}); restore it from a copy", cause);
}

}  // namespace

Handle open_input_file(const std::filesystem::path& path) {
  require_readable_file(path);
  const LibraryLock lock;
  // Closing a handle clears the cause of a failure, so this one outlives the check.
  const Handle access = lean_file_access();
  Handle file(H5Fopen(path.c_str(), H5F_ACC_RDONLY, access.id()));
  if (file) return file;
  const std::string cause = last_failure();
  if (!has_hdf5_signature(path)) refuse_foreign_format(path);
  throw InputError(printable(path.native()) + ' ' + explain_open_failure(cause));
}

}  // namespace pk::io::detail
