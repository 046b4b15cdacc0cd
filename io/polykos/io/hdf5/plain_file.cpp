#include <polykos/io/hdf5/plain_file.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include <polykos/io/detail/shape.hpp>
#include <polykos/io/detail/source.hpp>
#include <polykos/io/detail/text.hpp>
#include <polykos/io/file/read_fully.hpp>
#include <polykos/io/hdf5/direct_read.hpp>
#include <polykos/io/hdf5/netcdf.hpp>
#include <polykos/support/error.hpp>
#include <polykos/trace/detail/trace.hpp>

// The layouts are those of the HDF5 File Format Specification, section IV.A.
namespace pk::io::detail {
namespace {

using HeaderBytes = std::span<const unsigned char>;

template <class T>
T field_at(HeaderBytes bytes, std::size_t position) {
  T value = 0;
  std::memcpy(&value, bytes.data() + position, sizeof(T));
  return value;
}

struct Messages {
  HeaderBytes space;
  HeaderBytes type;
  HeaderBytes layout;
};

// A fill value of the writer's choice may mark missing values.
bool is_default_fill(HeaderBytes fill) {
  return fill.size() >= 8 && fill[0] == 2 && field_at<std::uint32_t>(fill, 4) == 0;
}

std::optional<Messages> messages_in(HeaderBytes header) {
  enum Kind : std::uint16_t { nil, space, type = 3, fill = 5, layout = 8, time = 18 };
  constexpr std::size_t header_prefix = 16;
  constexpr std::size_t message_prefix = 8;
  constexpr unsigned char is_constant = 1;
  if (header.size() < header_prefix || header[0] != 1) return {};
  const auto size = field_at<std::uint32_t>(header, 8);
  if (size > header.size() - header_prefix) return {};
  Messages found;
  int count = 0;
  for (HeaderBytes left = header.subspan(header_prefix, size); !left.empty(); ++count) {
    if (left.size() < message_prefix || left[4] > is_constant) return {};
    const auto kind = field_at<std::uint16_t>(left, 0);
    const auto length = field_at<std::uint16_t>(left, 2);
    if (length > left.size() - message_prefix) return {};
    const HeaderBytes body = left.subspan(message_prefix, length);
    if (kind == space && found.space.empty()) {
      found.space = body;
    } else if (kind == type && found.type.empty()) {
      found.type = body;
    } else if (kind == layout && found.layout.empty()) {
      found.layout = body;
    } else if (kind != nil && kind != time && (kind != fill || !is_default_fill(body))) {
      return {};
    }
    left = left.subspan(message_prefix + length);
  }
  if (count != field_at<std::uint16_t>(header, 2)) return {};
  return found;
}

// Empty unless it is a simple dataspace.
std::vector<Index> extents_in(HeaderBytes space) {
  constexpr std::size_t prefix = 8;
  if (space.size() < prefix || space[0] != 1 || space[1] > H5S_MAX_RANK) return {};
  std::vector<Index> shape(space[1]);
  if (space.size() < prefix + shape.size() * sizeof(Index)) return {};
  for (std::size_t k = 0; k < shape.size(); ++k) {
    shape[k] = field_at<Index>(space, prefix + k * sizeof(Index));
  }
  return shape;
}

class PlainSource final : public Source {
 public:
  PlainSource(Description about, PlainBytes bytes) : Source(std::move(about)), bytes_(bytes) {}

  void read(Interval elements, std::byte* out) const override {
    const auto size = static_cast<Index>(size_of(about().type));
    const pk::detail::IoSpan span("read", about().location.file, elements.size() * size);
    if (bytes_.read({elements.begin * size, elements.end * size}, out)) return;
    throw InputError(about().name + " can no longer be read; check the file and its disk");
  }

 private:
  PlainBytes bytes_;
};

}  // namespace

std::optional<PlainFile> PlainFile::of(hid_t object) {
  PlainFile plain;
  plain.file_ = Handle(H5Iget_file_id(object));
  const std::optional<int> descriptor = descriptor_of(plain.file_.id());
  const Handle creation(H5Fget_create_plist(plain.file_.id()));
  std::size_t address_bytes = 0;
  std::size_t length_bytes = 0;
  hsize_t user_block = 1;
  hsize_t size = 0;
  H5Pget_sizes(creation.id(), &address_bytes, &length_bytes);
  H5Pget_userblock(creation.id(), &user_block);
  H5Fget_filesize(plain.file_.id(), &size);
  if (!descriptor || address_bytes != 8 || length_bytes != 8 || user_block != 0 ||
      std::endian::native != std::endian::little || has_netcdf_marks(object)) {
    return {};
  }
  plain.descriptor_ = *descriptor;
  plain.size_ = size;
  for (int type = 0; type <= static_cast<int>(ElementType::float64); ++type) {
    // HDF5 encodes a type as two bytes of its own, and then the message.
    std::array<unsigned char, 64> encoded{};
    std::size_t length = 0;
    const hid_t native = native_type(static_cast<ElementType>(type));
    if (H5Tencode(native, nullptr, &length) < 0 || length <= 2 || length > encoded.size() ||
        H5Tencode(native, encoded.data(), &length) < 0) {
      return {};
    }
    plain.types_.emplace_back(encoded.begin() + 2, encoded.begin() + length);
  }
  return plain;
}

std::optional<ElementType> PlainFile::type_in(Bytes message) const {
  const auto known = std::ranges::find_if(types_, [&](Bytes type) {
    return message.size() >= type.size() && std::ranges::equal(type, message.first(type.size()));
  });
  if (known == types_.end()) return {};
  return static_cast<ElementType>(known - types_.begin());
}

std::optional<PlainDataset> PlainFile::find(std::uint64_t address) const {
  constexpr unsigned char contiguous = 1;
  std::array<unsigned char, 512> header{};
  if (address >= size_) return {};
  const ReadResult read =
      read_fully(descriptor_, address, std::as_writable_bytes(std::span(header)));
  const std::optional<Messages> messages = messages_in(std::span(header).first(read.bytes));
  if (!messages) return {};
  const Bytes layout = messages->layout;
  if (layout.size() < 18 || layout[0] != 3 || layout[1] != contiguous) return {};
  const auto offset = field_at<std::uint64_t>(layout, 2);
  const auto bytes = field_at<std::uint64_t>(layout, 10);
  const std::optional<ElementType> type = type_in(messages->type);
  std::vector<Index> shape = extents_in(messages->space);
  if (!type || shape.empty() || !is_addressable(shape) || offset > size_ ||
      bytes > size_ - offset || bytes % size_of(*type) != 0 ||
      bytes / size_of(*type) != static_cast<std::uint64_t>(element_count(shape))) {
    return {};
  }
  return PlainDataset{*type, std::move(shape), static_cast<Index>(offset)};
}

Reader PlainFile::open(const PlainDataset& dataset, const Location& location) const {
  Source::Description about{location, printable(location), dataset.shape, dataset.type};
  about.backing_bytes = static_cast<double>(size_);
  about.reads_in_parallel = true;
  return reader_of(
      std::make_unique<PlainSource>(std::move(about), PlainBytes{descriptor_, dataset.offset}));
}

}  // namespace pk::io::detail
