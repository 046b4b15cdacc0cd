#pragma once

#include <cstddef>
#include <memory>
#include <polykos/io/block.hpp>
#include <polykos/io/element_type.hpp>
#include <polykos/io/location.hpp>
#include <polykos/io/read_options.hpp>
#include <polykos/support/index.hpp>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace pk::io {

class Reader;

namespace detail {
class Source;
const Source& source_of(const Reader& reader);
Reader reader_of(std::unique_ptr<Source> source);
}  // namespace detail

/// The numbers of an HDF5 dataset or field, a text table or a Matrix Market file, open for reading.
/// Any thread may use it.
///
/// Packed values are unpacked, and missing ones are NaN. Values are converted to the type that the
/// caller asks for. One that this type cannot hold exactly is an InputError, as is every fault of
/// the file.
class Reader {
 public:
  /// Opens `file.h5:/dataset`, `file.h5:/table:field`, `table.csv:column` or `matrix.mtx`. The file
  /// alone will do if it holds one numeric dataset or column, or a grid of numbers with no header.
  explicit Reader(std::string_view location, const ReadOptions& options = {});
  Reader(Reader&&) noexcept;
  Reader& operator=(Reader&&) noexcept;
  ~Reader();

  /// The file and the dataset, also where only the file was named.
  const Location& location() const;

  /// "file:/dataset", with control characters escaped, for messages.
  std::string name() const;

  /// The extents in C order: {} for a scalar, and {0} for HDF5's null dataspace.
  const std::vector<Index>& shape() const;

  /// The number of elements.
  Index size() const {
    Index count = 1;
    for (const Index extent : shape()) count *= extent;
    return count;
  }

  /// Whether the shape is N, N x 1 or 1 x N.
  bool is_series() const {
    const std::vector<Index>& extents = shape();
    return extents.size() == 1 || (extents.size() == 2 && (extents[0] == 1 || extents[1] == 1));
  }

  /// The narrowest type that holds the stored one, or float64 for what has to be unpacked.
  ElementType element_type() const;

  /// Whether each value is a pair of `element_type()`, which only a ComplexNumber can be read into.
  bool is_complex() const;

  /// Throws InputError unless the dataset has `rank` dimensions. Any series has rank 1 too.
  void require_rank(int rank) const;

  /// Fills `out` with whole rows along the first dimension. A scalar counts as one row, and so does
  /// each element of a series.
  template <class T>
  void read_rows(Index first_row, std::span<T> out) const {
    read_elements(first_row, detail::value_type_of<T>(), out.data(), out.size());
  }

  /// Fills `out` with the elements from `first` on, in C order, wherever the rows begin and end.
  template <class T>
  void read_flat(Index first, std::span<T> out) const {
    read_flat_elements(first, detail::value_type_of<T>(), out.data(), out.size());
  }

  /// Fills `out` with a block. It converts nothing: `T` must be the dataset's element type.
  template <class T>
  void read_block(const Block& block, std::span<T> out) const {
    read_elements(block, detail::value_type_of<T>(), out.data(), out.size());
  }

  /// Every value, in C order. Before allocating, refuses a size that the file is too small to
  /// back (InputError) or that exceeds the machine's memory (MemoryError).
  template <class T>
  std::vector<T> read_all() const {
    std::vector<T> values(count_to_allocate(detail::value_type_of<T>()));
    read_rows(0, std::span<T>(values));
    return values;
  }

 private:
  friend const detail::Source& detail::source_of(const Reader& reader);
  friend Reader detail::reader_of(std::unique_ptr<detail::Source> source);
  Reader();

  void read_elements(Index first_row, detail::ValueType type, void* out, std::size_t count) const;
  void read_elements(const Block& block, detail::ValueType type, void* out,
                     std::size_t count) const;
  void read_flat_elements(Index first, detail::ValueType type, void* out, std::size_t count) const;
  std::size_t count_to_allocate(detail::ValueType type) const;

  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace pk::io
