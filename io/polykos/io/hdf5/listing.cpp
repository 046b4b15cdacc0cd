#include <polykos/io/hdf5/listing.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <set>

#include <polykos/io/detail/text.hpp>
#include <polykos/io/hdf5/attribute.hpp>
#include <polykos/io/hdf5/dataset.hpp>
#include <polykos/io/hdf5/dataset_source.hpp>
#include <polykos/io/hdf5/netcdf.hpp>
#include <polykos/io/hdf5/packing.hpp>
#include <polykos/io/hdf5/pandas.hpp>
#include <polykos/io/sparse/csr_group.hpp>
#include <polykos/support/error.hpp>

namespace pk::io::detail {
namespace {

// What a dataset holds if its numbers are no values; else empty.
std::string disguised_kind(hid_t dataset) {
  if (is_bare_dimension(dataset)) return "dimension";
  const std::string kind = text_attribute(dataset, "MATLAB_class");
  if (kind == "char") return "text";
  constexpr std::array numeric{"",      "double", "single", "logical", "int8",   "int16",
                               "int32", "int64",  "uint8",  "uint16",  "uint32", "uint64"};
  const bool is_object = H5Aexists(dataset, "MATLAB_object_decode") > 0;
  return is_object || std::ranges::count(numeric, kind) == 0 ? "MATLAB " + printable(kind) : "";
}

std::string note_on_columns(const std::vector<std::string>& names) {
  constexpr std::size_t most_listed = 12;
  const std::span listed(names.data(), std::min(names.size(), most_listed));
  return printable(fmt::format("columns {}{}", fmt::join(listed, ", "),
                               names.size() > most_listed ? " and more" : ""));
}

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
    if (items.front().kind == Item::Kind::numbers) {
      items.front().is_auxiliary |= is_pandas_axis(file, name);
      const std::vector<std::string> columns = pandas_columns(file, name);
      if (!columns.empty()) items.front().note = note_on_columns(columns);
    }
  } else if (target || !object) {
    items.push_back({.name = name, .dtype = target ? "link" : "damaged"});
  }
  if (!target) return items;
  for (Item& item : items) item.is_link = true;
  items.front().note = fmt::format("a {}link to {}", object ? "" : "dangling ", *target);
  return items;
}

// A variable takes its name back from the dimension that holds it in HDF5.
void restore_netcdf_names(std::vector<Item>& items) {
  std::set<std::string> dimensions;
  std::set<std::string> taken;
  for (const Item& item : items) {
    if (item.dtype == "dimension") dimensions.insert(item.name);
  }
  for (Item& item : items) {
    const std::size_t at = item.name.rfind(non_coordinate_prefix);
    if (at == std::string::npos) continue;
    const std::string name = std::string(item.name).erase(at, non_coordinate_prefix.size());
    if (dimensions.contains(name)) taken.insert(item.name = name);
  }
  std::erase_if(items, [&](const Item& item) {
    return item.dtype == "dimension" && taken.contains(item.name);
  });
}

std::optional<Item> item_of_matrix(hid_t file, const std::string& name) {
  const Handle group(H5Gopen2(file, name.c_str(), H5P_DEFAULT));
  try {
    const SparseGroup sparse = describe_sparse_group(group.id(), name);
    return Item{Item::Kind::matrix,
                name,
                {sparse.rows, sparse.columns},
                sparse.is_by_columns ? "csc" : "csr"};
  } catch (const InputError& error) {
    // A group that only has datasets of these names is no matrix.
    if (sparse_label(group.id()).empty()) return std::nullopt;
    return Item{Item::Kind::other, name, {}, "sparse", error.what()};
  }
}

void add_matrices(hid_t file, const Location& top, std::vector<Item>& items) {
  std::set<std::string> arrays;
  for (const std::string& name : find_csr_groups(file, top)) {
    std::optional<Item> matrix = item_of_matrix(file, name);
    if (!matrix) continue;
    items.push_back(std::move(*matrix));
    for (const char* array : {"/data", "/indices", "/indptr", "/ir", "/jc", "/shape"}) {
      arrays.insert(absolute_name(name + array));
    }
  }
  for (Item& item : items) {
    item.is_part_of_matrix =
        arrays.contains(item.name.substr(0, item.name.size() - item.field.size()));
    item.is_auxiliary |= item.is_part_of_matrix;
  }
}

Attribute read_attribute(hid_t object, const std::string& name) {
  if (auto texts = text_list_attribute(object, name.c_str()); !texts.empty()) return {name, texts};
  if (name == "DIMENSION_LIST") {
    std::vector<std::string> paths;
    for (const Handle& scale : scales_of(object)) paths.push_back(scale ? path_of(scale.id()) : "");
    return {name, paths};
  }
  const Handle attribute(H5Aopen(object, name.c_str(), H5P_DEFAULT));
  const Handle type(H5Aget_type(attribute.id()));
  const hssize_t count = H5Sget_simple_extent_npoints(Handle(H5Aget_space(attribute.id())).id());
  const H5T_class_t kind = H5Tget_class(type.id());
  const auto or_else_kind = [&](auto values) -> Attribute {
    if (std::ssize(values) == count) return {name, std::move(values)};
    const bool is_number = kind == H5T_INTEGER || kind == H5T_FLOAT;
    return {name, std::vector{fmt::format("({})", is_number ? fmt::format("{} numbers", count)
                                                            : kind_of_type(type.id()))}};
  };
  if (kind == H5T_FLOAT) return or_else_kind(number_attribute<double>(object, name.c_str()));
  if (kind == H5T_INTEGER && H5Tget_sign(type.id()) == H5T_SGN_NONE) {
    return or_else_kind(number_attribute<std::uint64_t>(object, name.c_str()));
  }
  return or_else_kind(number_attribute<Index>(object, name.c_str()));
}

}  // namespace

std::vector<Attribute> attributes_of(hid_t object) {
  std::vector<Attribute> attributes;
  for (const std::string& name : attribute_names(object))
    attributes.push_back(read_attribute(object, name));
  return attributes;
}

std::vector<StoredNumbers> numbers_of(hid_t dataset) {
  if (!disguised_kind(dataset).empty()) return {};
  std::vector<StoredNumbers> all = numbers_in(Handle(H5Dget_type(dataset)).id());
  std::erase_if(all, [&](const auto& some) { return holds_pandas_codes(dataset, some.field()); });
  return all;
}

std::vector<Item> items_of_dataset(hid_t dataset, const std::string& name) {
  if (is_bare_dimension(dataset)) {
    return {{Item::Kind::other, name, shape_of(dataset), "dimension", "it has no values"}};
  }
  const std::vector<StoredNumbers> all = numbers_of(dataset);
  if (all.size() == 1 && all[0].field().empty()) {
    return {{Item::Kind::numbers, name, shape_of(dataset, all[0]), all[0].dtype,
             describe_packing(dataset), text_attribute(dataset, "CLASS") == "DIMENSION_SCALE"}};
  }
  const Handle type(H5Dget_type(dataset));
  const std::string disguised = disguised_kind(dataset);
  std::vector<Item> items{{all.empty() ? Item::Kind::other : Item::Kind::records, name,
                           shape_of(dataset),
                           disguised.empty() ? kind_of_type(type.id()) : disguised}};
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
  restore_netcdf_names(items);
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
