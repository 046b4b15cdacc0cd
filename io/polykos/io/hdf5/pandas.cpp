#include <polykos/io/hdf5/pandas.hpp>

#include <polykos/io/hdf5/attribute.hpp>

namespace pk::io::detail {

bool is_pandas_group(hid_t group) { return H5Aexists(group, "pandas_type") > 0; }

bool is_pandas_axis(hid_t file, const std::string& name) {
  if (name.ends_with("values") || name.ends_with("/table") ||
      name.find("/table:") != std::string::npos)
    return false;
  const std::string group = name.substr(0, name.rfind('/') + 1);
  return H5Aexists_by_name(file, group.c_str(), "pandas_type", H5P_DEFAULT) > 0;
}

bool is_pandas_placeholder(hid_t dataset) {
  return H5Aexists(dataset, "value_type") > 0 && H5Aexists(dataset, "shape") > 0;
}

bool holds_pandas_codes(hid_t dataset, const std::string& field) {
  return !field.empty() &&
         text_attribute(dataset, (field.substr(1) + "_meta").c_str()) == "category";
}

std::vector<std::string> pandas_columns(hid_t file, const std::string& name) {
  if (!name.ends_with("_values")) return {};
  const std::string items = name.substr(0, name.rfind('_')) + "_items";
  return is_pandas_axis(file, items) ? texts_in(file, items) : std::vector<std::string>();
}

}  // namespace pk::io::detail
