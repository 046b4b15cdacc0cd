#pragma once

#include <polykos/io/file/staged_file.hpp>
#include <polykos/io/hdf5/hdf5.hpp>

namespace pk::io::detail {

struct Revision;

/// An HDF5 file driver that sends every transfer to a StagedFile and always reports success.
///
/// HDF5 cannot close a file after a failed write: it keeps a half-freed one, and crashes on it at
/// exit. So the StagedFile keeps the failure, and the caller asks it after each HDF5 call. The
/// bytes written are an ordinary HDF5 file. The driver must outlive the files that use it.
class OutputDriver {
 public:
  /// With a revision, which must outlive it, HDF5 sees an empty file and writes that revision.
  explicit OutputDriver(StagedFile& file, Revision* revision = nullptr);

  /// The access properties for H5Fcreate or H5Fopen.
  hid_t file_access() const { return file_access_.id(); }

  /// These throw WriteError if a transfer has failed, or the call that gave this result.
  void check(herr_t status) const;
  Handle own(hid_t id) const;

  /// Sets or replaces an attribute: one value, or a list of `count`.
  void set_attribute(hid_t owner, const char* name, hid_t type, const void* values,
                     std::optional<hsize_t> count = {}) const;
  /// UTF-8 of any length, which is passed as a pointer.
  Handle text_type() const;

 private:
  StagedFile& file_;
  Handle driver_;
  Handle file_access_;
};

}  // namespace pk::io::detail
