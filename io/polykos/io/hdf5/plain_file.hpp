#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include <polykos/io/hdf5/hdf5.hpp>
#include <polykos/io/location.hpp>
#include <polykos/io/reader.hpp>

namespace pk::io::detail {

/// A dataset without attributes or a fill value, whose values lie in one piece and just as memory
/// holds them.
struct PlainDataset {
  ElementType type;
  std::vector<Index> shape;
  Index offset = 0;
};

/// Reads plain datasets without HDF5, which takes longer to open a small one than to read it, and
/// lets only one thread do either. Any thread may use it.
///
/// It knows version 1 of the object header, which is what HDF5 writes by default, and only the
/// messages that a plain dataset has. Everything else, and whatever looks damaged, is HDF5's.
class PlainFile {
 public:
  /// The file of an open object, if its bytes can be reached. Call under the lock.
  static std::optional<PlainFile> of(hid_t object);

  /// The dataset whose header is at this address, if it is a plain one.
  std::optional<PlainDataset> find(std::uint64_t address) const;
  /// The reader must not outlive this.
  Reader open(const PlainDataset& dataset, const Location& location) const;

 private:
  using Bytes = std::span<const unsigned char>;
  std::optional<ElementType> type_in(Bytes message) const;

  Handle file_;
  int descriptor_ = -1;
  std::uint64_t size_ = 0;
  /// Each ElementType's datatype message.
  std::vector<std::vector<unsigned char>> types_;
};

}  // namespace pk::io::detail
