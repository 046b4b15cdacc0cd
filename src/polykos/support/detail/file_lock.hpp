#pragma once

#include <sys/file.h>

#include <cerrno>

namespace pk::detail {

enum class FileLock { taken, busy, unsupported };

/// Locks an open file against every other opening of it, without waiting, until it is closed.
inline FileLock try_lock_file(int descriptor) {
  if (::flock(descriptor, LOCK_EX | LOCK_NB) == 0) return FileLock::taken;
  return errno == EWOULDBLOCK ? FileLock::busy : FileLock::unsupported;
}

}  // namespace pk::detail
