#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string_view>

#include <polykos/exchange/deep_copy.hpp>
#include <polykos/io/writer.hpp>

namespace pk::io {

/// Lets every rank write values into the file of rank 0's Writer, at its own pace and without a
/// message. It serves results that are not in an array, such as those of a farm that has
/// `FarmOptions::stores_on_own_rank`. Any thread may write. A failed write throws WriteError.
class SharedOutput {
 public:
  /// All the group's ranks make it together. Only rank 0's writer counts. It may be null, and
  /// otherwise must stay where it is, and cannot commit, until `finish` has returned.
  SharedOutput(const Group& group, Writer* writer);
  SharedOutput(const SharedOutput&) = delete;
  SharedOutput& operator=(const SharedOutput&) = delete;
  ~SharedOutput();

  /// Whether rank 0 gave a writer. Without one, only `finish` may be called.
  bool has_file() const;
  /// False on all ranks, after a warning, if some do not share rank 0's file system. Only rank 0
  /// may then write.
  bool is_shared() const;

  /// As `Writer::create`. All ranks call it together, while no other thread writes.
  template <class T>
  void create(std::string_view dataset, std::span<const Index> shape) {
    create_dataset(dataset, detail::value_type_of<T>(), shape);
  }
  /// Writes whole rows along the first dimension of a dataset that `create` made.
  template <class T>
  void write_rows(std::string_view dataset, Index first_row, std::span<const T> values) const {
    write_elements(dataset, first_row, detail::value_type_of<T>(), std::as_bytes(values));
  }
  /// Writes a block of a dataset that `create` made.
  template <class T>
  void write_block(std::string_view dataset, const Block& block, std::span<const T> values) const {
    write_elements(dataset, block, detail::value_type_of<T>(), std::as_bytes(values));
  }

  /// Writes the array's first `count` elements, bit for bit, from this position in C order on. All
  /// ranks call it together, and all throw if one does. It also works if the file is not shared.
  template <class T>
  void write_flat(std::string_view dataset, Index first, const Array<T>& array, Index count) const {
    write_array(dataset, first, pk::detail::state_of(array), count);
  }

  /// For datasets that are not known in advance: rank 0 alone creates one, and gets the offset in
  /// the file at which its values lie in C order. It counts as a use of the writer.
  template <class T>
  Index reserve(std::string_view dataset, std::span<const Index> shape) {
    return reserve_dataset(dataset, detail::value_type_of<T>(), shape);
  }
  /// Writes values that start at this offset, which must lie within what `reserve` gave.
  template <class T>
  void write_at(Index offset, std::span<const T> values) const {
    write_bytes(offset, std::as_bytes(values));
  }

  /// Waits until the file has every rank's values. All ranks call it together, and all throw if any
  /// write has failed.
  void finish();

 private:
  void create_dataset(std::string_view dataset, detail::ValueType type,
                      std::span<const Index> shape);
  Index reserve_dataset(std::string_view dataset, detail::ValueType type,
                        std::span<const Index> shape);
  void write_elements(std::string_view dataset, Index first_row, detail::ValueType type,
                      std::span<const std::byte> bytes) const;
  void write_elements(std::string_view dataset, const Block& block, detail::ValueType type,
                      std::span<const std::byte> bytes) const;
  void write_array(std::string_view dataset, Index first, const pk::detail::ArrayState& array,
                   Index count) const;
  void write_bytes(Index offset, std::span<const std::byte> bytes) const;

  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace pk::io
