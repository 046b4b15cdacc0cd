#include <polykos/io/hdf5/attribute.hpp>

namespace pk::io::detail {

namespace {

/// `read(buffer)` gives `count` strings of this type.
template <class Read>
std::vector<std::string> read_texts(hid_t type, std::size_t count, const Read& read) {
  std::vector<std::string> texts;
  if (H5Tis_variable_str(type) > 0) {
    std::vector<char*> stored(count);
    if (!read(static_cast<void*>(stored.data()))) return {};
    for (char* text : stored) {
      texts.emplace_back(text == nullptr ? "" : text);
      H5free_memory(text);
    }
  } else if (H5Tget_class(type) == H5T_STRING) {
    const std::size_t bytes = H5Tget_size(type);
    std::string all(count * bytes, '\0');
    if (!read(all.data())) return {};
    for (std::size_t i = 0; i < count; ++i) {
      const std::string text = all.substr(i * bytes, bytes);
      texts.push_back(text.substr(0, text.find('\0')));
    }
  }
  return texts;
}

}  // namespace

std::vector<std::string> attribute_names(hid_t object) {
  std::vector<std::string> names;
  const auto note = [](hid_t /*owner*/, const char* name, const H5A_info_t* /*info*/, void* list) {
    static_cast<std::vector<std::string>*>(list)->emplace_back(name);
    return herr_t{0};
  };
  H5Aiterate2(object, H5_INDEX_NAME, H5_ITER_INC, nullptr, note, &names);
  return names;
}

std::vector<std::string> text_list_attribute(hid_t object, const char* name) {
  if (H5Aexists(object, name) <= 0) return {};
  const Handle attribute(H5Aopen(object, name, H5P_DEFAULT));
  const Handle type(H5Aget_type(attribute.id()));
  const hssize_t count = H5Sget_simple_extent_npoints(Handle(H5Aget_space(attribute.id())).id());
  if (count < 1) return {};
  return read_texts(type.id(), count,
                    [&](void* out) { return H5Aread(attribute.id(), type.id(), out) >= 0; });
}

std::string text_attribute(hid_t object, const char* name) {
  const std::vector<std::string> texts = text_list_attribute(object, name);
  return texts.size() == 1 ? texts.front() : std::string();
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
  if (H5Tget_class(type.id()) != H5T_INTEGER) {
    return read_texts(type.id(), count, [&](void* out) { return read(type.id(), out); });
  }
  std::vector<std::int64_t> numbers(count);
  if (!read(H5T_NATIVE_INT64, numbers.data())) return {};
  std::vector<std::string> texts;
  texts.reserve(count);
  for (const std::int64_t number : numbers) texts.push_back(std::to_string(number));
  return texts;
}

}  // namespace pk::io::detail
