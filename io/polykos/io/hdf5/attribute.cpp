#include <polykos/io/hdf5/attribute.hpp>

namespace pk::io::detail {

std::string text_attribute(hid_t object, const char* name) {
  if (H5Aexists(object, name) <= 0) return {};
  const Handle attribute(H5Aopen(object, name, H5P_DEFAULT));
  const Handle space(H5Aget_space(attribute.id()));
  const Handle type(H5Aget_type(attribute.id()));
  if (H5Sget_simple_extent_npoints(space.id()) != 1 || H5Tget_class(type.id()) != H5T_STRING) {
    return {};
  }
  if (H5Tis_variable_str(type.id()) > 0) {
    char* stored = nullptr;
    H5Aread(attribute.id(), type.id(), static_cast<void*>(&stored));
    std::string text = stored == nullptr ? "" : stored;
    H5free_memory(stored);
    return text;
  }
  std::string text(H5Tget_size(type.id()), '\0');
  H5Aread(attribute.id(), type.id(), text.data());
  return text.substr(0, text.find('\0'));
}

}  // namespace pk::io::detail
