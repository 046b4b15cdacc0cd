#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <polykos/io/block.hpp>
#include <polykos/io/element_type.hpp>
#include <polykos/support/index.hpp>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace pk::io {

struct CsrMatrix;
class Labels;
namespace detail {
struct Revision;
struct WriterAccess;
}  // namespace detail

/// An HDF5 file that appears whole or not at all. One thread at a time may use it.
///
/// Everything goes to a temporary file beside the target, which only commit() touches. A full disk
/// or a file size limit is a WriteError, after which the writer can only be destroyed.
class Writer {
 public:
  /// What becomes of the target's contents.
  enum class Mode {
    replace,  ///< Start from an empty file.
    update,   ///< Start from a copy of the target, if there is one.
  };

  /// Throws WriteError at once if `path` cannot be written. Follows a symbolic link, and keeps an
  /// existing file's permissions. In update mode, throws InputError if the target is not HDF5 or
  /// has a newer format version.
  Writer(std::filesystem::path path, Mode mode);
  Writer(Writer&&) noexcept;
  Writer& operator=(Writer&&) noexcept;
  ~Writer();

  /// Creates a dataset and the groups above it. It replaces a dataset of that name, never a group.
  /// Its values are unspecified until they are written. A ComplexNumber is stored as h5py does,
  /// in a compound of `r` and `i`.
  template <class T>
  void create(std::string_view dataset, std::span<const Index> shape) {
    create_dataset(dataset, detail::value_type_of<T>(), shape);
  }

  /// Writes whole rows along the first dimension of a dataset that create<T>() made.
  template <class T>
  void write_rows(std::string_view dataset, Index first_row, std::span<const T> values) {
    write_elements(dataset, first_row, detail::value_type_of<T>(), values.data(), values.size());
  }

  /// Writes a block of a dataset that create<T>() made.
  template <class T>
  void write_block(std::string_view dataset, const Block& block, std::span<const T> values) {
    write_elements(dataset, block, detail::value_type_of<T>(), values.data(), values.size());
  }

  /// Creates, writes and closes a dataset of rank 1.
  template <class T>
  void write(std::string_view dataset, std::span<const T> values) {
    const auto size = static_cast<Index>(values.size());
    create<T>(dataset, {&size, 1});
    write_rows(dataset, 0, values);
    close_dataset(dataset);
  }

  /// Sets or replaces an attribute of the root group: UTF-8 text, float64, int64 or uint64.
  void set_attribute(std::string_view name, std::string_view value);
  void set_attribute(std::string_view name, double value);
  void set_attribute(std::string_view name, std::signed_integral auto value) {
    const std::int64_t wide{value};
    set_number(name, ElementType::int64, &wide);
  }
  void set_attribute(std::string_view name, std::unsigned_integral auto value) {
    const std::uint64_t wide{value};
    set_number(name, ElementType::uint64, &wide);
  }

  /// Gives datasets that were made here an input's units and coordinates. Each has the input's
  /// shape, or is a Series of that. The coordinates are copied to the root.
  void label(const std::vector<std::string>& datasets, const Labels& labels);
  /// Makes the file a VTKHDF image of a dataset of rank 2 or 3, which VTK and ParaView open. `axes`
  /// are as in SeriesOptions; an image uses only those that are evenly spaced.
  void show_in_vtk(std::string_view dataset, const std::vector<std::vector<double>>& axes = {});

  /// Makes the file durable and renames it over the target. No call may follow. An update is
  /// refused if the target has changed meanwhile, since that change would be lost.
  void commit();

 private:
  void create_dataset(std::string_view dataset, detail::ValueType type,
                      std::span<const Index> shape);
  void write_elements(std::string_view dataset, Index first_row, detail::ValueType type,
                      const void* values, std::size_t count);
  void write_elements(std::string_view dataset, const Block& block, detail::ValueType type,
                      const void* values, std::size_t count);
  void close_dataset(std::string_view dataset);
  void set_number(std::string_view name, ElementType type, const void* value);
  void set_shape(std::string_view group, std::span<const Index> shape);
  friend void write_csr(Writer& writer, std::string_view name, const CsrMatrix& matrix);

  friend detail::Revision;
  friend detail::WriterAccess;

  class OpenFile;
  explicit Writer(std::unique_ptr<OpenFile> file);
  OpenFile& open_file();
  std::unique_ptr<OpenFile> file_;
};

/// Throws UsageError if both paths lead to one file, through whatever links.
void require_distinct(const std::filesystem::path& output, const std::filesystem::path& input);

}  // namespace pk::io
