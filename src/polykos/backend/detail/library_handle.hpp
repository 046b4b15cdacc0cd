#pragma once

#include <memory>

#include <polykos/backend/detail/space.hpp>

namespace pk::detail {

enum class Library { cublas, cusparse };

/// A library's handle, bound to one queue. It must not outlive that queue.
class LibraryHandle {
 public:
  virtual ~LibraryHandle() = default;
  /// The handle with its scalars on the host, whatever its last user chose.
  virtual void* get() = 0;
};

/// Loads the library at first use, so that no program pays for it at start-up. The space's GPU must
/// be current. Throws DeviceError if the library is absent, and in a host build.
std::unique_ptr<LibraryHandle> make_library_handle(Library library, const Space& space, int gpu);

}  // namespace pk::detail
