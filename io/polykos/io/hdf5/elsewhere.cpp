#include <polykos/io/hdf5/elsewhere.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <optional>
#include <set>
#include <sstream>

#include <polykos/io/detail/text.hpp>
#include <polykos/io/file/input_file.hpp>
#include <polykos/io/hdf5/dataset.hpp>
#include <polykos/support/error.hpp>

namespace pk::io::detail {
namespace {

namespace fs = std::filesystem;

using Extents = std::array<hsize_t, H5S_MAX_RANK>;

// For HDF5's calls that give a length when they get no buffer.
template <class Get, class... Arguments>
std::string name_from(const Get& get, Arguments... arguments) {
  std::string name(std::max<ssize_t>(get(arguments..., nullptr, 0), 0), '\0');
  get(arguments..., name.data(), name.size() + 1);
  return name;
}

// In the order in which HDF5 searches.
std::optional<fs::path> find_source_file(hid_t dataset, fs::path file) {
  fs::path own = name_from(H5Fget_name, dataset);
  if (file == ".") return own;
  std::error_code ignored;
  std::vector<fs::path> places;
  if (file.is_absolute()) places.push_back(std::exchange(file, file.filename()));
  const char* prefixes = std::getenv("HDF5_VDS_PREFIX");
  std::istringstream list(prefixes == nullptr ? "" : prefixes);
  for (std::string prefix; std::getline(list, prefix, ':');) places.push_back(prefix / file);
  const Handle access(H5Dget_access_plist(dataset));
  const std::string expanded = name_from(H5Pget_virtual_prefix, access.id());
  if (!expanded.empty()) places.push_back(expanded / file);
  places.insert(places.end(),
                {own.parent_path() / file, file, fs::canonical(own, ignored).parent_path() / file});
  const auto found =
      std::ranges::find_if(places, [&](const fs::path& at) { return fs::exists(at, ignored); });
  return found == places.end() ? std::nullopt : std::optional(*found);
}

// A name has %b for the number of a block, and %% for a per cent sign.
std::string with_block(const std::string& pattern, hsize_t block) {
  std::string name;
  for (std::size_t i = 0; i < pattern.size(); ++i) {
    const bool is_escaped = pattern[i] == '%';
    if (is_escaped) ++i;
    name += is_escaped && pattern[i] == 'b' ? std::to_string(block) : pattern.substr(i, 1);
  }
  return name;
}

/// What lies inside a dataset of a selection that goes on without end.
struct Reach {
  hsize_t blocks = 0;
  hsize_t slices = 0;
};

std::optional<Reach> reach_of(const Handle& selection, hid_t dataset) {
  Extents start{};
  Extents stride{};
  Extents count{};
  Extents block{};
  if (H5Sget_select_type(selection.id()) != H5S_SEL_HYPERSLABS ||
      H5Sget_regular_hyperslab(selection.id(), start.data(), stride.data(), count.data(),
                               block.data()) < 0) {
    return std::nullopt;
  }
  const std::vector<Index> shape = shape_of(dataset);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const hsize_t room = std::max<hsize_t>(shape[axis], start[axis]) - start[axis];
    if (block[axis] == H5S_UNLIMITED) return Reach{1, room};
    if (count[axis] != H5S_UNLIMITED || stride[axis] == 0) continue;
    const hsize_t rest = room % stride[axis];
    return Reach{room / stride[axis] + (rest > 0 ? 1 : 0),
                 room / stride[axis] * block[axis] + std::min(rest, block[axis])};
  }
  return std::nullopt;
}

bool lies_inside(const Handle& selection, const std::vector<Index>& shape) {
  Extents first{};
  Extents last{};
  if (H5Sget_simple_extent_ndims(selection.id()) != std::ssize(shape)) return false;
  H5Sget_select_bounds(selection.id(), first.data(), last.data());
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (last[axis] != H5S_UNLIMITED && last[axis] >= static_cast<hsize_t>(shape[axis]))
      return false;
  }
  return true;
}

/// The elements in one block of a selection without end, or in all of any other.
hssize_t elements_in_part(const Handle& selection) {
  const hssize_t all = H5Sget_select_npoints(selection.id());
  if (all >= 0) return all;
  Extents count{};
  Extents block{};
  H5Sget_regular_hyperslab(selection.id(), nullptr, nullptr, count.data(), block.data());
  hsize_t elements = 1;
  for (int axis = 0; axis < H5Sget_simple_extent_ndims(selection.id()); ++axis) {
    elements *= block[axis] * (count[axis] == H5S_UNLIMITED ? 1 : count[axis]);
  }
  return static_cast<hssize_t>(elements);
}

class VirtualSources {
 public:
  explicit VirtualSources(std::string name) : name_(std::move(name)) {}

  void add_those_of(hid_t dataset) {
    const Handle properties(H5Dget_create_plist(dataset));
    if (H5Pget_layout(properties.id()) != H5D_VIRTUAL) return require_raw_files(dataset, name_);
    std::size_t count = 0;
    H5Pget_virtual_count(properties.id(), &count);
    for (std::size_t i = 0; i < count; ++i) {
      add({name_from(H5Pget_virtual_filename, properties.id(), i),
           name_from(H5Pget_virtual_dsetname, properties.id(), i),
           Handle(H5Pget_virtual_srcspace(properties.id(), i)),
           Handle(H5Pget_virtual_vspace(properties.id(), i))},
          dataset);
    }
  }

  std::vector<Handle> take() { return std::move(opened_); }

 private:
  struct Mapping {
    std::string file;
    std::string dataset;
    Handle from;
    Handle to;
  };

  [[noreturn]] void refuse(const std::string& source, std::string_view problem) const {
    throw InputError(fmt::format("{} takes values from {}, which {}", name_, source, problem));
  }

  void add(const Mapping& mapping, hid_t dataset) {
    if (H5Sget_select_npoints(mapping.to.id()) == 0) return;
    const std::optional<Reach> reach = reach_of(mapping.to, dataset);
    const auto file_of = [&](hsize_t block) { return with_block(mapping.file, block); };
    const bool has_many_files = file_of(0) != file_of(1);
    const bool is_pattern =
        has_many_files || with_block(mapping.dataset, 0) != with_block(mapping.dataset, 1);
    hsize_t blocks = is_pattern && reach ? std::max<hsize_t>(reach->blocks, 1) : 1;
    // HDF5 ends such a dataset at the first file that it cannot use, even if more follow.
    if (has_many_files && (find_source_file(dataset, file_of(blocks)) ||
                           find_source_file(dataset, file_of(blocks + 1)))) {
      ++blocks;
    }
    for (hsize_t block = 0; block < blocks; ++block) {
      const std::optional<fs::path> file = find_source_file(dataset, file_of(block));
      if (!file) refuse(printable(file_of(block)), "does not exist; put that file back");
      const Location where{*file, with_block(mapping.dataset, block)};
      const hid_t source = open(where);
      if (holds_its_part(source, mapping, reach)) continue;
      refuse(printable(where),
             fmt::format("has shape {} and does not fit its part; restore it, or make the virtual "
                         "dataset again",
                         shape_text(shape_of(source))));
    }
  }

  static bool holds_its_part(hid_t source, const Mapping& mapping, std::optional<Reach> wanted) {
    if (H5Sget_select_type(mapping.from.id()) == H5S_SEL_ALL) {
      return element_count(shape_of(source)) == elements_in_part(mapping.to);
    }
    const std::optional<Reach> held = reach_of(mapping.from, source);
    return lies_inside(mapping.from, shape_of(source)) &&
           (!held || !wanted || held->slices >= wanted->slices);
  }

  hid_t open(const Location& where) {
    Handle file;
    try {
      file = open_input_file(where.file);
    } catch (const InputError& error) {
      throw InputError(fmt::format("{} takes values from another file: {}", name_, error.what()));
    }
    const hid_t source =
        opened_.emplace_back(H5Dopen2(file.id(), where.dataset.c_str(), H5P_DEFAULT)).id();
    if (source < 0) {
      refuse(printable(where), "is no dataset there; restore that file from a copy");
    }
    const std::string key = fs::canonical(where.file).native() + ':' + absolute_name(where.dataset);
    if (!ancestors_.insert(key).second) {
      refuse(printable(where), "takes them from itself; make the virtual dataset again");
    }
    if (proven_.insert(key).second) add_those_of(source);
    ancestors_.erase(key);
    return source;
  }

  std::string name_;
  std::vector<Handle> opened_;
  std::set<std::string> ancestors_;
  std::set<std::string> proven_;
};

}  // namespace

std::vector<Handle> open_virtual_sources(hid_t dataset, const std::string& name) {
  VirtualSources sources(name);
  sources.add_those_of(dataset);
  return sources.take();
}

void require_raw_files(hid_t dataset, const std::string& name) {
  const Handle properties(H5Dget_create_plist(dataset));
  const Handle access(H5Dget_access_plist(dataset));
  const fs::path folder = name_from(H5Pget_efile_prefix, access.id());
  const int files = H5Pget_external_count(properties.id());
  hsize_t left = H5Sget_simple_extent_npoints(Handle(H5Dget_space(dataset)).id()) *
                 H5Tget_size(Handle(H5Dget_type(dataset)).id());
  for (int i = 0; i < files && left > 0; ++i) {
    std::array<char, 4096> stored_name{};
#if H5_VERSION_GE(2, 0, 0)
    HDoff_t offset = 0;
#else
    off_t offset = 0;
#endif
    hsize_t bytes = 0;
    H5Pget_external(properties.id(), i, stored_name.size() - 1, stored_name.data(), &offset,
                    &bytes);
    bytes = std::min(bytes, left);
    left -= bytes;
    const fs::path file = folder / stored_name.data();
    std::error_code error;
    const std::uintmax_t size = fs::file_size(file, error);
    if (!error && size >= offset + bytes) continue;
    throw InputError(fmt::format(
        "{} keeps its values in other files, and {} {}", name, printable(file.native()),
        error ? fmt::format("cannot be read ({}); point HDF5_EXTFILE_PREFIX at their folder",
                            error.message())
              : fmt::format("is cut short at {} of {} bytes; restore it from a copy", size,
                            offset + bytes)));
  }
}

}  // namespace pk::io::detail
