#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <polykos/exchange/deep_copy.hpp>
#include <polykos/io/reader.hpp>
#include <polykos/io/same_input.hpp>
#include <polykos/io/writer.hpp>

// Arrays as HDF5 datasets. They pass through the host a slab at a time, never whole.
namespace pk::io {
namespace detail {

/// Calls `move(first_row, slab)` for the first `rows` rows, with host memory for each run of them.
template <class T, class Move>
void for_each_slab(Index rows, Index row_size, const Move& move) {
  constexpr Index slab_bytes = Index{16} << 20;
  if (rows == 0 || row_size == 0) return;
  const Index per_slab = std::clamp<Index>(slab_bytes / (row_size * Index{sizeof(T)}), 1, rows);
  std::vector<T> slab(per_slab * row_size);
  for (Index first = 0; first < rows; first += per_slab) {
    move(first, std::span<T>(slab).first(std::min(per_slab, rows - first) * row_size));
  }
}

/// Fills the whole array, whose elements have this type, with the reader's values.
void upload(pk::detail::ArrayState& array, const Reader& reader, ValueType type);
/// `write`, for an array on several ranks.
void write_parts(Writer* writer, std::string_view dataset, const pk::detail::ArrayState& array,
                 ValueType type);

}  // namespace detail

/// Fills an array that you have made, with any layout and split. Throws InputError unless the
/// dataset has its shape.
template <class T, int Rank, class Layout>
void read(const Array<T, Rank, Layout>& array, const Reader& reader) {
  reader.require_rank(Rank);
  require_same_input(array.group().ranks(), reader);
  detail::upload(pk::detail::state_of(array), reader, detail::value_type_of<T>());
}

/// A new array with the dataset's values, named after it. Throws InputError if the rank differs, or
/// if a value does not fit `T` exactly. The last slabs may still be on their way when it returns.
template <class T, int Rank = 1, class Layout = LayoutRight>
Array<T, Rank, Layout> read(const Group& group, const Reader& reader, Halo halo = {},
                            Along along = {}) {
  reader.require_rank(Rank);
  std::array<Index, Rank> extents{reader.size()};
  if constexpr (Rank > 1) std::ranges::copy(reader.shape(), extents.begin());
  const Location& where = reader.location();
  const std::string name = where.dataset.empty()
                               ? where.file.stem().string()
                               : where.dataset.substr(where.dataset.rfind('/') + 1);
  Array<T, Rank, Layout> array(group, name, Shape<Rank>(extents), halo, along);
  read(array, reader);
  return array;
}

/// The same for any location that a Reader opens.
template <class T, int Rank = 1, class Layout = LayoutRight>
Array<T, Rank, Layout> read(const Group& group, std::string_view location, Halo halo = {},
                            Along along = {}) {
  return read<T, Rank, Layout>(group, Reader(location), halo, along);
}

/// Adds the array to a file that is being written. Waits for the values. Where the group spans
/// several ranks, all call it, and only rank 0's writer counts; the others may pass null. Each rank
/// writes its own part, through parallel HDF5 if the build has it. If they do not share a file
/// system, rank 0 warns and writes all parts.
template <class T, int Rank, class Layout>
void write(Writer* writer, std::string_view dataset, const Array<T, Rank, Layout>& array) {
  if (array.group().ranks().size() > 1) {
    return detail::write_parts(writer, dataset, pk::detail::state_of(array),
                               detail::value_type_of<T>());
  }
  if (writer != nullptr) writer->create<T>(dataset, array.shape().extents);
  detail::for_each_slab<T>(array.extent(), array.size() / std::max<Index>(array.extent(), 1),
                           [&](Index first, std::span<T> slab) {
                             download_rows(slab, array, first, Audience::first_rank);
                             if (writer != nullptr) writer->write_rows<T>(dataset, first, slab);
                           });
}

/// The same for a group in one process.
template <class T, int Rank, class Layout>
void write(Writer& writer, std::string_view dataset, const Array<T, Rank, Layout>& array) {
  if (array.group().ranks().rank() != 0) {
    throw UsageError("only rank 0 has a Writer for '" + array.name() +
                     "'; open the Writer there alone, and pass a null Writer* on the other ranks");
  }
  write(&writer, dataset, array);
}

/// Writes `file.h5:/dataset`, or a dataset with the array's name in `file.h5`. The file's other
/// datasets stay, and a failure leaves the file as it was.
template <class T, int Rank, class Layout>
void write(std::string_view location, const Array<T, Rank, Layout>& array) {
  const Location target = parse_location(location);
  const Ranks& ranks = array.group().ranks();
  std::optional<Writer> writer;
  if (ranks.rank() == 0) writer.emplace(target.file, Writer::Mode::update);
  write(writer ? &*writer : nullptr, target.dataset.empty() ? array.name() : target.dataset, array);
  if (writer) writer->commit();
  ranks.barrier();
}

/// The same for a table.
template <class T>
void write(std::string_view location, const Replicated<T>& table) {
  const Array<T> copy(table.group(), table.name(), table.size());
  deep_copy(copy, to_vector(table));
  write(location, copy);
}

/// The same for a field that is split.
template <class AnyField>
requires requires(const AnyField& field) { field.array(); }
void write(std::string_view location, const AnyField& field) { write(location, field.array()); }

}  // namespace pk::io
