#include <polykos/io/hdf5/hdf5.hpp>

#include <algorithm>
#include <array>
#include <polykos/io/detail/text.hpp>

namespace pk::io::detail {
namespace {

std::recursive_mutex& library_mutex() {
  static std::recursive_mutex mutex;
  return mutex;
}

// Under that mutex.
int lock_depth = 0;

herr_t keep_innermost(unsigned /*depth*/, const H5E_error2_t* error, void* cause) {
  auto& text = *static_cast<std::string*>(cause);
  // After a failed open, HDF5 1.12 and later search for plugins, which fails for reasons of its
  // own.
  if (text.empty() && error->desc != nullptr && error->maj_num != H5E_PLUGIN) text = error->desc;
  return 0;
}

}  // namespace

LibraryLock::LibraryLock() : guard_(library_mutex()) {
  if (lock_depth++ > 0) return;
#ifndef H5_NO_DEPRECATED_SYMBOLS
  unsigned is_modern = 1;
  H5Eauto_is_v2(H5E_DEFAULT, &is_modern);
  if (is_modern == 0) {
    H5Eget_auto1(&legacy_handler_, &handler_data_);
    H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
    return;
  }
#endif
  H5Eget_auto2(H5E_DEFAULT, &handler_, &handler_data_);
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
}

LibraryLock::~LibraryLock() {
  if (--lock_depth > 0) return;
#ifndef H5_NO_DEPRECATED_SYMBOLS
  if (legacy_handler_ != nullptr) {
    H5Eset_auto1(legacy_handler_, handler_data_);
    return;
  }
#endif
  H5Eset_auto2(H5E_DEFAULT, handler_, handler_data_);
}

herr_t Handle::close() {
  if (id_ < 0) return 0;
  const LibraryLock lock;
  return H5Idec_ref(std::exchange(id_, H5I_INVALID_HID));
}

std::string last_failure() {
  std::string cause;
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_innermost, &cause);
  return cause.empty() ? "HDF5 gives no reason" : printable(cause);
}

std::string path_of(hid_t object) {
  std::string path(std::max<ssize_t>(H5Iget_name(object, nullptr, 0), 0), '\0');
  H5Iget_name(object, path.data(), path.size() + 1);
  return path;
}

// HDF5 counts its metadata cache in bytes on disk, and in memory they take some twenty times more.
// Where each object is visited once it keeps missing, and would grow by 15 kB a group. It still
// grows to fit one large entry, such as the names of a huge group.
Handle lean_file_access() {
  const LibraryLock lock;
  Handle access(H5Pcreate(H5P_FILE_ACCESS));
  H5AC_cache_config_t cache{};
  cache.version = H5AC__CURR_CACHE_CONFIG_VERSION;
  if (H5Pget_mdc_config(access.id(), &cache) < 0) return access;
  cache.set_initial_size = true;
  cache.initial_size = cache.min_size = std::size_t{512} << 10;
  cache.incr_mode = H5C_incr__off;
  cache.decr_mode = H5C_decr__age_out;
  H5Pset_mdc_config(access.id(), &cache);
  return access;
}

hid_t native_type(ElementType type) {
  const LibraryLock lock;  // these macros call the library
  const std::array types{H5T_NATIVE_INT8,  H5T_NATIVE_INT16,  H5T_NATIVE_INT32,  H5T_NATIVE_INT64,
                         H5T_NATIVE_UINT8, H5T_NATIVE_UINT16, H5T_NATIVE_UINT32, H5T_NATIVE_UINT64,
                         H5T_NATIVE_FLOAT, H5T_NATIVE_DOUBLE};
  return types[static_cast<std::size_t>(type)];
}

}  // namespace pk::io::detail
