#include <polykos/io/version.hpp>

#include <fmt/format.h>

#include <polykos/io/hdf5/hdf5.hpp>

namespace pk::io {

std::string hdf5_version() {
  const detail::LibraryLock lock;
  unsigned major = 0;
  unsigned minor = 0;
  unsigned release = 0;
  H5get_libversion(&major, &minor, &release);
  return fmt::format("{}.{}.{}", major, minor, release);
}

}  // namespace pk::io
