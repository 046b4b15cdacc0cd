#pragma once

#include <hdf5.h>

#include <mutex>
#include <polykos/io/element_type.hpp>
#include <string>
#include <utility>

namespace pk::io::detail {

/// Must be held over every HDF5 call, since the library is often built without thread safety.
/// It silences HDF5's error printing meanwhile, then puts the program's own handler back. It nests.
class LibraryLock {
 public:
  LibraryLock();
  LibraryLock(const LibraryLock&) = delete;
  LibraryLock& operator=(const LibraryLock&) = delete;
  ~LibraryLock();

 private:
  std::lock_guard<std::recursive_mutex> guard_;
  H5E_auto2_t handler_ = nullptr;
  herr_t (*legacy_handler_)(void*) = nullptr;
  void* handler_data_ = nullptr;
};

/// Owns an HDF5 identifier of any kind, or a failed call's negative result. Closing takes the lock.
class Handle {
 public:
  Handle() = default;
  explicit Handle(hid_t id) : id_(id) {}
  Handle(Handle&& other) noexcept : id_(std::exchange(other.id_, H5I_INVALID_HID)) {}
  Handle& operator=(Handle&& other) noexcept {
    std::swap(id_, other.id_);
    return *this;
  }
  ~Handle() { close(); }

  hid_t id() const { return id_; }
  explicit operator bool() const { return id_ >= 0; }

  /// Closes now. Negative on failure.
  herr_t close();

 private:
  hid_t id_ = H5I_INVALID_HID;
};

/// The innermost cause of the failed call, as one line. Ask under the same lock, before any other
/// call.
std::string last_failure();

/// An open object's path in its file. Call under the lock.
std::string path_of(hid_t object);

/// File access options under which memory does not grow with the objects that have been visited.
Handle lean_file_access();

/// HDF5's type for elements in memory.
hid_t native_type(ElementType type);

}  // namespace pk::io::detail
