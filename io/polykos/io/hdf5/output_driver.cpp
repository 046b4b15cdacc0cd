#include <polykos/io/hdf5/output_driver.hpp>

#if H5_VERSION_GE(1, 13, 0)
#include <H5FDdevelop.h>
#endif

#include <cstring>
#include <limits>
#include <new>
#include <utility>

#include <polykos/io/hdf5/revision.hpp>

namespace pk::io::detail {
namespace {

struct Settings {
  StagedFile* file;
  Revision* revision;
};

struct DriverFile : H5FD_t {
  StagedFile* staged;
  Revision* revision;
  haddr_t allocated_end;
};

DriverFile& self(H5FD_t* file) { return *static_cast<DriverFile*>(file); }
const DriverFile& self(const H5FD_t* file) { return *static_cast<const DriverFile*>(file); }

H5FD_t* open_file(const char* /*name*/, unsigned /*flags*/, hid_t access, haddr_t /*max_address*/) {
  // An external link inherits the driver without its settings, so no other file is ever written.
  const auto* settings = static_cast<const Settings*>(H5Pget_driver_info(access));
  return settings == nullptr ? nullptr
                             : new (std::nothrow)
                                   DriverFile{{}, settings->file, settings->revision, 0};
}

H5FD_class_t driver_class() {
  H5FD_class_t driver{};
#if H5_VERSION_GE(1, 13, 2)
  driver.version = H5FD_CLASS_VERSION;
  driver.value = 480;  // from the range 256 to 511, which needs no registration
#endif
  driver.name = "polykos_output";
  driver.maxaddr = static_cast<haddr_t>(std::numeric_limits<off_t>::max());
  driver.fc_degree = H5F_CLOSE_WEAK;
  driver.fapl_size = sizeof(Settings);
  driver.open = open_file;
  driver.close = [](H5FD_t* file) {
    delete &self(file);
    return 0;
  };
  driver.query = [](const H5FD_t*, unsigned long* features) {
    *features = H5FD_FEAT_AGGREGATE_METADATA | H5FD_FEAT_ACCUMULATE_METADATA |
                H5FD_FEAT_AGGREGATE_SMALLDATA | H5FD_FEAT_DEFAULT_VFD_COMPATIBLE;
    return 0;
  };
  driver.get_eoa = [](const H5FD_t* file, H5FD_mem_t) { return self(file).allocated_end; };
  driver.set_eoa = [](H5FD_t* file, H5FD_mem_t, haddr_t end) {
    self(file).allocated_end = end;
    return 0;
  };
  driver.get_eof = [](const H5FD_t* file, H5FD_mem_t) -> haddr_t {
    return self(file).staged->size();
  };
  driver.read = [](H5FD_t* file, H5FD_mem_t, hid_t, haddr_t offset, std::size_t size, void* out) {
    self(file).staged->read(offset, {static_cast<std::byte*>(out), size});
    return 0;
  };
  driver.write = [](H5FD_t* file, H5FD_mem_t, hid_t, haddr_t offset, std::size_t size,
                    const void* in) {
    self(file).staged->write(offset, {static_cast<const std::byte*>(in), size});
    return 0;
  };
  driver.truncate = [](H5FD_t* file, hid_t, hbool_t) {
    self(file).staged->resize(self(file).allocated_end);
    return 0;
  };
  return driver;
}

haddr_t allocate(Revision& revision, H5FD_mem_t kind, hsize_t size) {
  if (!revision.superblock) {
    return size <= revision.superblock.emplace(Revision::Superblock{}).size() ? 0 : HADDR_UNDEF;
  }
  if (kind == H5FD_MEM_DRAW && revision.adopted) return *revision.adopted;
  return std::exchange(revision.next, revision.next + size);
}

H5FD_class_t revision_driver_class() {
  H5FD_class_t driver = driver_class();
#if H5_VERSION_GE(1, 13, 2)
  ++driver.value;
#endif
  driver.name = "polykos_revision";
  // Without aggregation, every allocation reaches the driver.
  driver.query = [](const H5FD_t*, unsigned long* features) {
    *features = H5FD_FEAT_DEFAULT_VFD_COMPATIBLE;
    return 0;
  };
  driver.alloc = [](H5FD_t* file, H5FD_mem_t kind, hid_t, hsize_t size) {
    return allocate(*self(file).revision, kind, size);
  };
  driver.get_eoa = [](const H5FD_t* file, H5FD_mem_t) -> haddr_t {
    return self(file).revision->end();
  };
  driver.get_eof = driver.get_eoa;
  // HDF5 grows or frees the block at the end by moving the end.
  driver.set_eoa = [](H5FD_t* file, H5FD_mem_t, haddr_t end) {
    Revision& revision = *self(file).revision;
    if (revision.superblock && revision.next >= revision.least_end) revision.next = end;
    return 0;
  };
  driver.write = [](H5FD_t* file, H5FD_mem_t, hid_t, haddr_t offset, std::size_t size,
                    const void* in) {
    auto& superblock = self(file).revision->superblock;
    if (superblock && offset + size <= superblock->size()) {
      std::memcpy(superblock->data() + offset, in, size);
    } else {
      self(file).staged->write(offset, {static_cast<const std::byte*>(in), size});
    }
    return 0;
  };
  driver.truncate = nullptr;
  return driver;
}

}  // namespace

OutputDriver::OutputDriver(StagedFile& file, Revision* revision) : file_(file) {
  const LibraryLock lock;
  const H5FD_class_t description = revision != nullptr ? revision_driver_class() : driver_class();
  const Settings settings{&file, revision};
  driver_ = Handle(H5FDregister(&description));
  file_access_ = lean_file_access();
  if (H5Pset_driver(file_access_.id(), driver_.id(), &settings) < 0) file.refuse(last_failure());
}

void OutputDriver::check(herr_t status) const {
  file_.throw_if_failed();
  if (status < 0) file_.refuse(last_failure());
}

Handle OutputDriver::own(hid_t id) const {
  Handle handle(id);
  check(handle ? 0 : -1);
  return handle;
}

void OutputDriver::set_attribute(hid_t owner, const char* name, hid_t type, const void* values,
                                 std::optional<hsize_t> count) const {
  const LibraryLock lock;
  if (H5Aexists(owner, name) > 0) check(H5Adelete(owner, name));
  const Handle space = own(count ? H5Screate_simple(1, &*count, nullptr) : H5Screate(H5S_SCALAR));
  const Handle attribute = own(H5Acreate2(owner, name, type, space.id(), H5P_DEFAULT, H5P_DEFAULT));
  check(H5Awrite(attribute.id(), type, values));
}

Handle OutputDriver::text_type() const {
  const LibraryLock lock;
  Handle type = own(H5Tcopy(H5T_C_S1));
  check(H5Tset_size(type.id(), H5T_VARIABLE));
  check(H5Tset_cset(type.id(), H5T_CSET_UTF8));
  return type;
}

}  // namespace pk::io::detail
