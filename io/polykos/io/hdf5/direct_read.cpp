#include <polykos/io/hdf5/direct_read.hpp>

#include <polykos/io/file/read_fully.hpp>

namespace pk::io::detail {

std::optional<int> descriptor_of(hid_t file) {
  const Handle access(H5Fget_access_plist(file));
  unsigned intent = 0;
  void* descriptor = nullptr;
  if (H5Fget_intent(file, &intent) < 0 || intent != H5F_ACC_RDONLY ||
      H5Pget_driver(access.id()) != H5FD_SEC2 ||
      H5Fget_vfd_handle(file, access.id(), &descriptor) < 0) {
    return {};
  }
  return *static_cast<int*>(descriptor);
}

std::optional<PlainBytes> find_plain_bytes(hid_t dataset, ElementType type, Index count) {
  constexpr hsize_t fewest_bytes = hsize_t{1} << 20;
  const hsize_t bytes = count * size_of(type);
  if (bytes < fewest_bytes) return {};
  const LibraryLock lock;
  const haddr_t offset = H5Dget_offset(dataset);
  if (offset == HADDR_UNDEF || H5Dget_storage_size(dataset) != bytes) return {};
  const Handle stored(H5Dget_type(dataset));
  if (H5Tequal(stored.id(), native_type(type)) <= 0) return {};
  const std::optional<int> descriptor = descriptor_of(Handle(H5Iget_file_id(dataset)).id());
  if (!descriptor) return {};
  return PlainBytes{*descriptor, static_cast<Index>(offset)};
}

bool PlainBytes::read(pk::detail::Interval bytes, std::byte* out) const {
  const auto size = static_cast<std::size_t>(bytes.size());
  return read_fully(descriptor, offset + bytes.begin, {out, size}).bytes == size;
}

}  // namespace pk::io::detail
