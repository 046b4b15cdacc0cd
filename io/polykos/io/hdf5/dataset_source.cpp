#include <polykos/io/hdf5/dataset_source.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include <polykos/io/detail/text.hpp>
#include <polykos/io/hdf5/attribute.hpp>
#include <polykos/io/hdf5/dataset.hpp>
#include <polykos/io/hdf5/direct_read.hpp>
#include <polykos/io/hdf5/packing.hpp>
#include <polykos/io/hdf5/pandas.hpp>
#include <polykos/io/hdf5/storage.hpp>
#include <polykos/support/error.hpp>
#include <polykos/trace/detail/trace.hpp>

namespace pk::io::detail {
namespace {

class DatasetSource final : public Source {
 public:
  DatasetSource(Description about, Handle dataset, const StoredNumbers& numbers, Storage storage,
                std::optional<PlainBytes> plain, Values values)
      : Source(std::move(about)),
        dataset_(std::move(dataset)),
        record_shape_(shape_of(dataset_.id())),
        record_size_(element_count(numbers.extents())),
        memory_type_(numbers.memory_type()),
        wide_type_(numbers.is_wide ? numbers.wide_type() : Handle()),
        storage_(std::move(storage)),
        plain_(plain),
        may_round_(values == Values::as_stored) {}

  void read(Interval elements, std::byte* out) const override {
    const auto bytes = static_cast<Index>(size_of(about().type));
    const pk::detail::IoSpan span("read", about().location.file, elements.size() * bytes);
    if (plain_ && plain_->read({elements.begin * bytes, elements.end * bytes}, out)) return;
    if (record_size_ == 1 && !wide_type_) return read_records(elements, bytes, out);
    constexpr Index slab_size = Index{1} << 20;
    for (Index first = elements.begin; first < elements.end; first += slab_size) {
      read_through_records({first, std::min(first + slab_size, elements.end)},
                           out + (first - elements.begin) * bytes);
    }
  }

  void read_block(const Block& block, std::byte* out) const override {
    constexpr Index long_row = 4096;
    if (record_shape_.size() != 2 || wide_type_ || (plain_ && block.columns >= long_row)) {
      return Source::read_block(block, out);
    }
    const pk::detail::IoSpan span("read", about().location.file,
                                  block.rows * block.columns * size_of(about().type));
    read_box({{block.first_row, block.first_column}, {block.rows, block.columns}}, out);
  }

 private:
  void read_box(const Box& box, std::byte* out) const {
    const LibraryLock lock;
    const RowSelection selection(dataset_.id(), box);
    if (storage_.may_have_gaps) {
      std::memset(out, 0, element_count(box.extents) * H5Tget_size(memory_type_.id()));
    }
    if (H5Dread(dataset_.id(), memory_type_.id(), selection.in_memory.id(), selection.in_file.id(),
                H5P_DEFAULT, out) < 0) {
      throw InputError(about().name + ' ' + explain_read_failure(dataset_.id(), storage_));
    }
  }

  void read_records(Interval records, Index record_bytes, std::byte* out) const {
    while (!records.empty()) {
      const Box box = leading_box(record_shape_, records);
      read_box(box, out);
      records.begin += element_count(box.extents);
      out += element_count(box.extents) * record_bytes;
    }
  }

  void read_through_records(Interval elements, std::byte* out) const {
    const Interval records{elements.begin / record_size_, divide_up(elements.end, record_size_)};
    const auto bytes = static_cast<Index>(wide_type_ ? wide_bytes : size_of(about().type));
    std::vector<std::byte> values(records.size() * record_size_ * bytes);
    read_records(records, record_size_ * bytes, values.data());
    const std::span<const std::byte> wanted = std::span(values).subspan(
        (elements.begin - records.begin * record_size_) * bytes, elements.size() * bytes);
    if (wide_type_) return narrow(wanted, elements.begin, out);
    std::memcpy(out, wanted.data(), wanted.size());
  }

  // A value survives if it is the same after the way there and back.
  void narrow(std::span<const std::byte> wide, Index first, std::byte* out) const {
    const LibraryLock lock;
    const std::size_t count = wide.size() / wide_bytes;
    const ElementType type = about().type;
    std::vector<std::byte> values(wide.begin(), wide.end());
    H5Tconvert(wide_type_.id(), native_type(type), count, values.data(), nullptr, H5P_DEFAULT);
    std::memcpy(out, values.data(), count * size_of(type));
    if (may_round_) return;
    H5Tconvert(native_type(type), wide_type_.id(), count, values.data(), nullptr, H5P_DEFAULT);
    for (std::size_t i = 0; i < count; ++i) {
      if (std::memcmp(&values[i * wide_bytes], &wide[i * wide_bytes], wide_bytes) == 0) continue;
      double value = 0;
      std::memcpy(&value, out + i * sizeof(value), sizeof(value));
      if (type == ElementType::float64 && std::isnan(value)) continue;
      throw InputError(fmt::format(
          "{0} holds a value at element {1} that {2} cannot hold exactly; save the data as {2} to "
          "have them rounded",
          about().name, first + i, name_of(type)));
    }
  }

  Handle dataset_;
  std::vector<Index> record_shape_;
  Index record_size_;
  Handle memory_type_;
  Handle wide_type_;
  Storage storage_;
  std::optional<PlainBytes> plain_;
  bool may_round_;
};

// MATLAB stores an empty array as the list of its dimensions.
std::optional<std::vector<Index>> shape_of_matlab_empty(hid_t dataset) {
  const std::vector<int> is_empty = number_attribute<int>(dataset, "MATLAB_empty");
  if (is_empty.empty() || is_empty.front() == 0) return std::nullopt;
  const std::vector<Index> stored = shape_of(dataset);
  if (stored.size() != 1 || stored[0] < 1 || stored[0] > H5S_MAX_RANK) return std::vector<Index>{0};
  std::vector<Index> shape(stored[0]);
  H5Dread(dataset, H5T_NATIVE_INT64, H5S_ALL, H5S_ALL, H5P_DEFAULT, shape.data());
  std::ranges::reverse(shape);
  return std::ranges::count(shape, 0) > 0 ? shape : std::vector<Index>{0};
}

}  // namespace

std::vector<Index> shape_of(hid_t dataset, const StoredNumbers& numbers) {
  if (const auto empty = shape_of_matlab_empty(dataset)) return *empty;
  if (is_pandas_placeholder(dataset)) return {0};
  std::vector<Index> shape = shape_of(dataset);
  const std::vector<Index> inner = numbers.extents();
  shape.insert(shape.end(), inner.begin(), inner.end());
  return shape;
}

std::unique_ptr<Source> dataset_source(const Location& location, Handle dataset,
                                       const StoredNumbers& numbers, Values values,
                                       const ReadOptions& options) {
  const LibraryLock lock;
  const hid_t id = dataset.id();
  Source::Description about{location, printable(location), shape_of(id, numbers), numbers.type};
  Storage storage = examine_storage(id, about.name);
  const Index filtered_rows = storage.filtered_rows;
  about.backing_bytes = storage.backing_bytes;
  const Index count = is_addressable(about.shape) ? element_count(about.shape) : 0;
  const std::optional<PlainBytes> plain = find_plain_bytes(id, numbers.type, count);
  about.reads_in_parallel = plain.has_value();
  std::unique_ptr<Source> source = std::make_unique<DatasetSource>(
      about, std::move(dataset), numbers, std::move(storage), plain, values);

  // HDF5 keeps 1 MiB of chunks, and unpacks any others again for every read that touches them.
  const Index band = count == 0 || about.shape.empty()
                         ? 0
                         : std::min(filtered_rows, about.shape[0]) * row_size_of(about.shape);
  if (band * size_of(numbers.type) > 1U << 20) source = with_read_ahead(std::move(source), band);
  if (values == Values::as_stored || !numbers.field().empty()) return source;
  return unpacked(std::move(source), id, options);
}

}  // namespace pk::io::detail
