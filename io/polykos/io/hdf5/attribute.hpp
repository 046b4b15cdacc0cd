#pragma once

#include <string>
#include <vector>

#include <polykos/io/hdf5/hdf5.hpp>

// Attributes and labels that other programs wrote, and that may hold anything. Call under the lock.
namespace pk::io::detail {

/// In alphabetical order.
std::vector<std::string> attribute_names(hid_t object);

/// Empty unless the attribute is made of strings.
std::vector<std::string> text_list_attribute(hid_t object, const char* name);

/// Empty unless the attribute is one string.
std::string text_attribute(hid_t object, const char* name);

/// The strings or integers of a small dataset, as text; empty if there is none of that name.
std::vector<std::string> texts_in(hid_t group, const std::string& name);

/// Empty unless the attribute is a few numbers. HDF5 rounds and clamps them to fit `T`.
template <class T>
std::vector<T> number_attribute(hid_t object, const char* name) {
  constexpr hssize_t most_values = 1024;
  if (H5Aexists(object, name) <= 0) return {};
  const Handle attribute(H5Aopen(object, name, H5P_DEFAULT));
  const Handle space(H5Aget_space(attribute.id()));
  const hssize_t count = H5Sget_simple_extent_npoints(space.id());
  if (count < 1 || count > most_values) return {};
  std::vector<T> values(count);
  if (H5Aread(attribute.id(), native_type(element_type_of<T>), values.data()) < 0) return {};
  return values;
}

}  // namespace pk::io::detail
