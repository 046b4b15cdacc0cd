#include <polykos/io/hdf5/output_driver.hpp>

#if H5_VERSION_GE(1, 13, 0)
#include <H5FDdevelop.h>
#endif

#include <limits>
#include <new>

namespace pk::io::detail {
namespace {

struct Settings {
  StagedFile* file;
};

struct DriverFile : H5FD_t {
  StagedFile* staged;
  haddr_t allocated_end;
};

DriverFile& self(H5FD_t* file) { return *static_cast<DriverFile*>(file); }
const DriverFile& self(const H5FD_t* file) { return *static_cast<const DriverFile*>(file); }

H5FD_t* open_file(const char* /*name*/, unsigned /*flags*/, hid_t access, haddr_t /*max_address*/) {
  // An external link inherits the driver without its settings, so no other file is ever written.
  const auto* settings = static_cast<const Settings*>(H5Pget_driver_info(access));
  return settings == nullptr ? nullptr : new (std::nothrow) DriverFile{{}, settings->file, 0};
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

}  // namespace

OutputDriver::OutputDriver(StagedFile& file) : file_(file) {
  const LibraryLock lock;
  const H5FD_class_t description = driver_class();
  const Settings settings{&file};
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

}  // namespace pk::io::detail
