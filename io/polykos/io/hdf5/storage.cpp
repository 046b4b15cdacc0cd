#include <polykos/io/hdf5/storage.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include <polykos/io/detail/text.hpp>
#include <polykos/io/hdf5/elsewhere.hpp>
#include <polykos/support/shared_library.hpp>

namespace pk::io::detail {

Storage examine_storage(hid_t dataset, const std::string& name) {
  const Handle file(H5Iget_file_id(dataset));  // differs behind an external link
  hsize_t file_bytes = 0;
  H5Fget_filesize(file.id(), &file_bytes);
  // The properties cost more than reading a small dataset, and a contiguous one does not need them.
  if (H5Dget_offset(dataset) != HADDR_UNDEF) return {static_cast<double>(file_bytes), 0};

  // Debian's LZF plug-in is not linked to the library that it calls, and seeks it in the process.
  static const SharedLibrary lzf("liblzf.so.1", SharedLibrary::Scope::global);
  const Handle properties(H5Dget_create_plist(dataset));
  if (H5Pget_layout(properties.id()) == H5D_VIRTUAL || H5Pget_external_count(properties.id()) > 0) {
    return {HUGE_VAL, 0, true, open_virtual_sources(dataset, name)};
  }
  hsize_t chunk_rows = 0;
  if (H5Pget_nfilters(properties.id()) > 0) H5Pget_chunk(properties.id(), 1, &chunk_rows);
  return {static_cast<double>(file_bytes), static_cast<Index>(chunk_rows), true};
}

std::string explain_read_failure(hid_t dataset, const Storage& storage) {
  const std::string cause = last_failure();
  std::vector<hid_t> parts{dataset};
  for (const Handle& source : storage.sources) parts.push_back(source.id());
  for (const hid_t part : parts) {
    const Handle properties(H5Dget_create_plist(part));
    for (int i = 0; i < H5Pget_nfilters(properties.id()); ++i) {
      std::array<char, 64> name{};
      const H5Z_filter_t filter =
          H5Pget_filter2(properties.id(), static_cast<unsigned>(i), nullptr, nullptr, nullptr,
                         name.size() - 1, name.data(), nullptr);
      if (filter < 0 || H5Zfilter_avail(filter) > 0) continue;
      return fmt::format(
          "needs the HDF5 filter {} '{}', which is not installed; install its plug-in (see "
          "docs/input.md), point HDF5_PLUGIN_PATH at one, or save the data again with gzip",
          filter, printable(name.data()));
    }
  }
  return fmt::format("is damaged ({}); restore it from a copy", cause);
}

}  // namespace pk::io::detail
