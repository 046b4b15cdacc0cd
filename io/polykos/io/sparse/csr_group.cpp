#include <polykos/io/sparse/csr_group.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include <polykos/io/detail/text.hpp>
#include <polykos/io/hdf5/attribute.hpp>
#include <polykos/io/sparse/csr.hpp>
#include <polykos/support/error.hpp>

namespace pk::io::detail {
namespace {

struct Members {
  bool data = false;
  bool indices = false;
  bool indptr = false;
};

// By the group's path below the top, which is empty or ends in a slash.
using MembersByGroup = std::map<std::string, Members>;

herr_t note_member(hid_t /*top*/, const char* link, const H5L_info_t* /*info*/, void* groups) {
  const std::string_view path = link;
  const std::size_t leaf = path.rfind('/') + 1;
  Members& members = (*static_cast<MembersByGroup*>(groups))[std::string(path.substr(0, leaf))];
  members.data |= path.substr(leaf) == "data";
  members.indices |= path.substr(leaf) == "indices";
  members.indptr |= path.substr(leaf) == "indptr";
  return 0;
}

void refuse_other_formats(hid_t group, const std::string& name) {
  // As SciPy, AnnData and h5sparse name the attribute.
  for (const char* attribute : {"format", "encoding-type", "h5sparse_format"}) {
    const std::string format = text_attribute(group, attribute);
    if (format.starts_with("csc") || format.starts_with("CSC") || format.starts_with("bsr")) {
      throw InputError(fmt::format("{} is stored as {}; convert it to CSR, as SciPy's tocsr() does",
                                   name, printable(format)));
    }
  }
}

}  // namespace

std::vector<std::string> find_csr_groups(hid_t file, const Location& top) {
  const Handle start(H5Gopen2(file, top.dataset.c_str(), H5P_DEFAULT));
  if (!start) {
    throw InputError(printable(top) + " is not a group of the file; 'h5ls -r' lists them");
  }
  MembersByGroup groups;
  if (H5Lvisit(start.id(), H5_INDEX_NAME, H5_ITER_NATIVE, note_member, &groups) < 0) {
    throw InputError(fmt::format("{} is damaged ({}); restore it from a copy",
                                 printable(top.file.native()), last_failure()));
  }
  std::vector<std::string> found;
  for (const auto& [path, members] : groups) {
    // A matrix may itself be named like one of the datasets.
    const bool has_indptr = members.indptr && !groups.contains(path + "indptr/");
    const bool has_indices = members.indices && !groups.contains(path + "indices/");
    if (has_indptr || (has_indices && members.data)) {
      found.push_back(absolute_name(top.dataset + '/' + path));
    }
  }
  return found;
}

std::array<Index, 2> csr_shape(hid_t group, const std::string& name) {
  refuse_other_formats(group, name);
  const std::vector<double> shape = number_attribute<double>(group, "shape");
  if (shape.size() != 2) {
    throw InputError(name + " needs an attribute 'shape' of two numbers, its rows and columns");
  }
  if (!std::ranges::all_of(shape, [](double extent) {
        return extent >= 0 && extent <= largest_extent && extent == std::floor(extent);
      })) {
    throw InputError(
        fmt::format("{} has shape ({}, {}); each extent must be a whole number from 0 to {}", name,
                    shape[0], shape[1], largest_extent));
  }
  return {static_cast<Index>(shape[0]), static_cast<Index>(shape[1])};
}

}  // namespace pk::io::detail
