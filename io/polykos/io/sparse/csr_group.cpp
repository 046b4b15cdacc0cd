#include <polykos/io/sparse/csr_group.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include <polykos/io/detail/number.hpp>
#include <polykos/io/detail/text.hpp>
#include <polykos/io/hdf5/attribute.hpp>
#include <polykos/io/hdf5/dataset.hpp>
#include <polykos/io/sparse/csr.hpp>
#include <polykos/support/error.hpp>

namespace pk::io::detail {
namespace {

struct Members {
  bool data = false;
  bool indices = false;
  bool indptr = false;
  bool jc = false;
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
  members.jc |= path.substr(leaf) == "jc";
  return 0;
}

std::vector<double> shape_of_matlab_sparse(hid_t group) {
  std::vector<double> shape = number_attribute<double>(group, "MATLAB_sparse");
  const Handle starts(H5Dopen2(group, "jc", H5P_DEFAULT));
  if (starts) shape.push_back(static_cast<double>(element_count(shape_of(starts.id())) - 1));
  return shape;
}

// Only a label tells CSR from CSC, so only with one is a dataset `shape` trusted.
std::vector<double> declared_shape(hid_t group, bool has_label) {
  std::vector<double> shape = number_attribute<double>(group, "shape");
  if (shape.empty()) shape = number_attribute<double>(group, "h5sparse_shape");
  if (!shape.empty() || !has_label) return shape;
  for (const std::string& extent : texts_in(group, "shape")) {
    shape.push_back(parse_number(extent).value_or(-1));
  }
  return shape;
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
    const bool is_from_matlab =
        members.jc &&
        H5Aexists_by_name(start.id(), (path + '.').c_str(), "MATLAB_sparse", H5P_DEFAULT) > 0 &&
        !path.starts_with('#');
    if (has_indptr || (has_indices && members.data) || is_from_matlab) {
      found.push_back(absolute_name(top.dataset + '/' + path));
    }
  }
  return found;
}

std::string sparse_label(hid_t group) {
  if (H5Aexists(group, "MATLAB_sparse") > 0) return "matlab";
  // As SciPy, AnnData and h5sparse name the attribute.
  for (const char* attribute : {"format", "encoding-type", "h5sparse_format"}) {
    const std::string label = text_attribute(group, attribute);
    if (!label.empty()) return lower_case(label);
  }
  if (H5Lexists(group, "format", H5P_DEFAULT) <= 0) return {};
  const std::vector<std::string> stored = texts_in(group, "format");
  return stored.size() == 1 ? lower_case(stored[0]) : "";
}

SparseGroup describe_sparse_group(hid_t group, const std::string& name) {
  const std::string label = sparse_label(group);
  const auto says = [&](const char* format) { return label.find(format) != std::string::npos; };
  if (says("bsr")) {
    throw InputError(fmt::format("{} is stored as {}; convert it to CSR, as SciPy's tocsr() does",
                                 name, printable(label)));
  }
  const bool is_from_matlab = H5Aexists(group, "MATLAB_sparse") > 0;
  const std::vector<double> shape = is_from_matlab
                                        ? shape_of_matlab_sparse(group)
                                        : declared_shape(group, says("csr") || says("csc"));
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
  return {static_cast<Index>(shape[0]), static_cast<Index>(shape[1]), is_from_matlab || says("csc"),
          is_from_matlab};
}

}  // namespace pk::io::detail
