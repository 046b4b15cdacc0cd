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

std::vector<std::string> texts_in(hid_t group, const std::string& name) {
  constexpr std::size_t most_bytes = std::size_t{64} << 20;
  const Handle dataset(H5Dopen2(group, name.c_str(), H5P_DEFAULT));
  if (!dataset) return {};
  const Handle type(H5Dget_type(dataset.id()));
  const std::size_t count = H5Sget_simple_extent_npoints(Handle(H5Dget_space(dataset.id())).id());
  const std::size_t bytes = H5Tget_size(type.id());
  if (bytes == 0 || count > most_bytes / bytes) return {};
  const auto read = [&](hid_t as, void* out) {
    return H5Dread(dataset.id(), as, H5S_ALL, H5S_ALL, H5P_DEFAULT, out) >= 0;
  };
  std::vector<std::string> texts;
  if (H5Tget_class(type.id()) == H5T_INTEGER) {
    std::vector<std::int64_t> numbers(count);
    if (!read(H5T_NATIVE_INT64, numbers.data())) return {};
    for (const std::int64_t number : numbers) texts.push_back(std::to_string(number));
  } else if (H5Tis_variable_str(type.id()) > 0) {
    std::vector<char*> stored(count);
    if (!read(type.id(), static_cast<void*>(stored.data()))) return {};
    for (char* text : stored) {
      texts.emplace_back(text == nullptr ? "" : text);
      H5free_memory(text);
    }
  } else if (H5Tget_class(type.id()) == H5T_STRING) {
    std::string all(count * bytes, '\0');
    if (!read(type.id(), all.data())) return {};
    for (std::size_t i = 0; i < count; ++i) {
      const std::string text = all.substr(i * bytes, bytes);
      texts.push_back(text.substr(0, text.find('\0')));
    }
  }
  return texts;
}

}  // namespace pk::io::detail
