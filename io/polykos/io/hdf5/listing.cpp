#include <polykos/io/hdf5/listing.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include <polykos/io/detail/text.hpp>
#include <polykos/io/hdf5/attribute.hpp>
#include <polykos/io/hdf5/dataset.hpp>
#include <polykos/io/hdf5/dataset_source.hpp>
#include <polykos/io/hdf5/packing.hpp>
#include <polykos/io/sparse/csr_group.hpp>
#include <polykos/support/error.hpp>

namespace pk::io::detail {
namespace {

bool is_matlab_text(hid_t dataset) { return text_attribute(dataset, "MATLAB_class") == "char"; }

// PyTables keeps its indexes in _i_ groups, and MATLAB the insides of its cells and objects.
bool is_private(const std::string& relative) {
  const std::string name = '/' + relative;
  return name.find("/_i_") != std::string::npos || name.starts_with("/#refs#") ||
         name.starts_with("/#subsystem#");
}

herr_t collect_link(hid_t /*group*/, const char* name, const H5L_info_t* /*link*/, void* names) {
  if (!is_private(name)) static_cast<std::vector<std::string>*>(names)->emplace_back(name);
  return 0;
}

std::vector<Item> items_of_link(hid_t file, const std::string& name) {
  const std::optional<std::string> target = link_target(file, name);
  const Handle object(H5Oopen(file, name.c_str(), H5P_DEFAULT));
  std::vector<Item> items;
  if (object && H5Iget_type(object.id()) == H5I_DATASET) {
    items = items_of_dataset(object.id(), name);
  } else if (target || !object) {
    items.push_back({.name = name, .dtype = target ? "link" : "damaged"});
  }
  if (!target) return items;
  for (Item& item : items) item.is_link = true;
  items.front().note = fmt::format("a {}link to {}", object ? "" : "dangling ", *target);
  return items;
}

// A group that only has datasets of these names is no matrix.
std::optional<Item> item_of_matrix(hid_t file, const std::string& name) {
  const Handle group(H5Gopen2(file, name.c_str(), H5P_DEFAULT));
  try {
    const auto [rows, columns] = csr_shape(group.id(), name);
    return Item{Item::Kind::matrix, name, {rows, columns}, "csr"};
  } catch (const InputError&) {
    return std::nullopt;
  }
}

void add_matrices(hid_t file, const Location& top, std::vector<Item>& items) {
  std::set<std::string> arrays;
  for (const std::string& name : find_csr_groups(file, top)) {
    std::optional<Item> matrix = item_of_matrix(file, name);
    if (!matrix) continue;
    items.push_back(std::move(*matrix));
    for (const char* array : {"/data", "/indices", "/indptr"}) {
      arrays.insert(absolute_name(name + array));
    }
  }
  for (Item& item : items) item.is_auxiliary |= arrays.contains(item.name);
}

}  // namespace

std::vector<StoredNumbers> numbers_of(hid_t dataset) {
  if (is_matlab_text(dataset)) return {};
  return numbers_in(Handle(H5Dget_type(dataset)).id());
}

std::vector<Item> items_of_dataset(hid_t dataset, const std::string& name) {
  if (text_attribute(dataset, "NAME").starts_with("This is a netCDF dimension but not")) {
    return {{Item::Kind::other, name, shape_of(dataset), "dimension", "it has no values"}};
  }
  const std::vector<StoredNumbers> all = numbers_of(dataset);
  if (all.size() == 1 && all[0].field().empty()) {
    return {{Item::Kind::numbers, name, shape_of(dataset, all[0]), all[0].dtype,
             describe_packing(dataset), text_attribute(dataset, "CLASS") == "DIMENSION_SCALE"}};
  }
  const Handle type(H5Dget_type(dataset));
  std::vector<Item> items{{all.empty() ? Item::Kind::other : Item::Kind::records, name,
                           shape_of(dataset),
                           is_matlab_text(dataset) ? "text" : kind_of_type(type.id())}};
  const bool is_from_pandas = H5Aexists(dataset, "index_kind") > 0;
  for (const StoredNumbers& numbers : all) {
    items.push_back({Item::Kind::numbers, name + numbers.field(), shape_of(dataset, numbers),
                     numbers.dtype, "", is_from_pandas && numbers.field() == ":index",
                     numbers.field()});
  }
  return items;
}

std::vector<Item> items_below(hid_t file, const Location& group) {
  std::vector<std::string> names;
  if (H5Lvisit_by_name(file, group.dataset.c_str(), H5_INDEX_NAME, H5_ITER_INC, collect_link,
                       &names, H5P_DEFAULT) < 0) {
    throw InputError(fmt::format("{} is damaged ({}); restore it from a copy",
                                 printable(group.file.native()), last_failure()));
  }
  std::vector<Item> items;
  std::ranges::sort(names);
  for (const std::string& relative : names) {
    for (Item& item : items_of_link(file, absolute_name(group.dataset + '/' + relative))) {
      items.push_back(std::move(item));
    }
  }
  add_matrices(file, group, items);
  return items;
}

std::optional<std::string> link_target(hid_t file, const std::string& name) {
  H5L_info_t link{};
  if (H5Lget_info(file, name.c_str(), &link, H5P_DEFAULT) < 0 || link.type == H5L_TYPE_HARD) {
    return std::nullopt;
  }
  std::string value(link.u.val_size, '\0');
  H5Lget_val(file, name.c_str(), value.data(), value.size(), H5P_DEFAULT);
  const char* other_file = nullptr;
  const char* object = nullptr;
  if (link.type == H5L_TYPE_EXTERNAL &&
      H5Lunpack_elink_val(value.data(), value.size(), nullptr, &other_file, &object) >= 0) {
    return printable(Location{other_file, object});
  }
  return printable(value.substr(0, value.find('\0')));
}

}  // namespace pk::io::detail
