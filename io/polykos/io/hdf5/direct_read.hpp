#pragma once

#include <optional>

#include <polykos/io/hdf5/hdf5.hpp>
#include <polykos/support/index.hpp>

namespace pk::io::detail {

/// Values that lie in their file just as memory holds them. They are read without the library's
/// lock, so threads read side by side. The dataset must stay open, which keeps the descriptor open.
struct PlainBytes {
  int descriptor = -1;
  Index offset = 0;

  /// False on any fault; HDF5 must then read them, and will say what is wrong.
  bool read(pk::detail::Interval bytes, std::byte* out) const;
};

/// Nothing unless it is an ordinary file that is open for reading only. Call under the lock.
std::optional<int> descriptor_of(hid_t file);

/// Nothing for a small dataset, where finding the bytes takes as long as reading them.
std::optional<PlainBytes> find_plain_bytes(hid_t dataset, ElementType type, Index count);

}  // namespace pk::io::detail
