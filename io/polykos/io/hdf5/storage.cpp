#include <polykos/io/hdf5/storage.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <filesystem>

#include <polykos/io/detail/text.hpp>
#include <polykos/support/error.hpp>

namespace pk::io::detail {
namespace {

namespace fs = std::filesystem;

// For HDF5's calls that give a length when they get no buffer.
template <class Get>
std::string name_from(const Get& get) {
  std::string name(std::max<ssize_t>(get(nullptr, 0), 0), '\0');
  get(name.data(), name.size() + 1);
  return name;
}

void require_virtual_sources(hid_t file, hid_t properties, const std::string& name) {
  if (std::getenv("HDF5_VDS_PREFIX") != nullptr) return;
  const fs::path folder = fs::path(name_from([&](char* text, std::size_t size) {
                            return H5Fget_name(file, text, size);
                          })).parent_path();
  std::size_t count = 0;
  H5Pget_virtual_count(properties, &count);
  for (std::size_t i = 0; i < count; ++i) {
    const fs::path part = name_from([&](char* text, std::size_t size) {
      return H5Pget_virtual_filename(properties, i, text, size);
    });
    const bool is_pattern = part.native().find('%') != std::string::npos;
    const std::array places{part, folder / part, folder / part.filename()};
    std::error_code ignored;
    if (is_pattern || std::ranges::any_of(places, [&](const fs::path& place) {
          return fs::exists(place, ignored);
        })) {
      continue;
    }
    throw InputError(
        fmt::format("{} takes values from {}, which does not exist; put that file back", name,
                    printable(part.native())));
  }
}

}  // namespace

Storage examine_storage(hid_t dataset, const std::string& name) {
  const Handle file(H5Iget_file_id(dataset));  // differs behind an external link
  hsize_t file_bytes = 0;
  H5Fget_filesize(file.id(), &file_bytes);
  // The properties cost more than reading a small dataset, and a contiguous one does not need them.
  if (H5Dget_offset(dataset) != HADDR_UNDEF) return {static_cast<double>(file_bytes), 0};

  const Handle properties(H5Dget_create_plist(dataset));
  const bool is_virtual = H5Pget_layout(properties.id()) == H5D_VIRTUAL;
  if (is_virtual) require_virtual_sources(file.id(), properties.id(), name);
  if (is_virtual || H5Pget_external_count(properties.id()) > 0) return {HUGE_VAL, 0};
  hsize_t chunk_rows = 0;
  if (H5Pget_nfilters(properties.id()) > 0) H5Pget_chunk(properties.id(), 1, &chunk_rows);
  return {static_cast<double>(file_bytes), static_cast<Index>(chunk_rows)};
}

std::string explain_read_failure(hid_t dataset) {
  const std::string cause = last_failure();
  const Handle properties(H5Dget_create_plist(dataset));
  const int filters = H5Pget_nfilters(properties.id());
  for (int i = 0; i < filters; ++i) {
    std::array<char, 64> name{};
    const H5Z_filter_t filter =
        H5Pget_filter2(properties.id(), static_cast<unsigned>(i), nullptr, nullptr, nullptr,
                       name.size() - 1, name.data(), nullptr);
    if (filter < 0 || H5Zfilter_avail(filter) > 0) continue;
    return fmt::format(
        "needs the HDF5 filter {} '{}', which is not installed; point HDF5_PLUGIN_PATH at its "
        "plugin, or save the data again with gzip",
        filter, printable(name.data()));
  }
  if (H5Pget_external_count(properties.id()) > 0) {
    return fmt::format(
        "keeps its values in other files, which cannot be read ({}); point HDF5_EXTFILE_PREFIX at "
        "their folder",
        cause);
  }
  return fmt::format("is damaged ({}); restore it from a copy", cause);
}

}  // namespace pk::io::detail
