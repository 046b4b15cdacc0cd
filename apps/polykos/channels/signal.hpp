#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <polykos/array/array.hpp>
#include <polykos/channels/sample.hpp>
#include <polykos/io/reader.hpp>

namespace pk::channels::detail {

/// What is known of a signal, in a file or in a stream.
struct SignalForm {
  std::string name;
  SampleType type{};
  Index channels = 1;
  /// In each channel. A stream's are known when it has ended.
  Index samples = 0;
  /// Whether it is samples x channels, rather than channels x samples.
  bool is_time_first = false;
};

/// A dataset, seen as channels x samples.
class Signal {
 public:
  /// Without an axis, time is the last one, and any series is one channel. Throws InputError unless
  /// the dataset has rank 1 or 2.
  Signal(const io::Reader& reader, std::optional<Index> time_axis);

  const SignalForm& form() const { return form_; }
  const std::vector<Index>& shape() const { return reader_.shape(); }

  /// Throws InputError for a value that would be rounded.
  template <class T>
  void read(const io::Block& part, std::vector<T>& samples) const;

  /// These channels' term of a hash of every sample's bits and place. It reads them all.
  template <class T>
  std::uint64_t digest(Rows channels) const;

 private:
  const io::Reader& reader_;
  SignalForm form_;
};

inline io::Block transposed(const io::Block& block) {
  return {block.first_column, block.columns, block.first_row, block.rows};
}

/// Of a matrix with so many rows.
template <class T>
std::vector<T> transposed(std::span<const T> values, Index rows) {
  std::vector<T> turned(values.size());
  const Index columns = rows == 0 ? 0 : std::ssize(values) / rows;
  for (Index row = 0; row < rows; ++row) {
    for (Index column = 0; column < columns; ++column) {
      turned[column * rows + row] = values[row * columns + column];
    }
  }
  return turned;
}

}  // namespace pk::channels::detail
