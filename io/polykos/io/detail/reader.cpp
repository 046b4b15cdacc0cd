#include <polykos/io/reader.hpp>

#include <fmt/format.h>
#include <unistd.h>

#include <cstdio>

#include <polykos/io/detail/shape.hpp>
#include <polykos/io/detail/source.hpp>
#include <polykos/io/detail/text.hpp>
#include <polykos/io/format.hpp>
#include <polykos/io/hdf5_file.hpp>
#include <polykos/io/text_table.hpp>
#include <polykos/support/error.hpp>

namespace pk::io {
namespace {

constexpr double gibibyte = 1 << 30;

double physical_memory_bytes() {
  return static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
}

Reader open_location(const Location& location, const ReadOptions& options) {
  switch (format_of(location)) {
    case Format::hdf5:
      return Hdf5File(location.file, options).open(location.dataset);
    case Format::matrix_market:
      return detail::reader_of(detail::dense_source(location, read_matrix_market(location.file)));
    default:
      return TextTable(location, options).read_chosen();
  }
}

}  // namespace

struct Reader::State {
  std::unique_ptr<detail::Source> source;
};

const detail::Source& detail::source_of(const Reader& reader) { return *reader.state_->source; }

Reader detail::reader_of(std::unique_ptr<Source> source) {
  Reader reader;
  reader.state_->source = std::move(source);
  return reader;
}

void ReadOptions::warn(const std::string& message) const {
  if (on_warning) return on_warning(message);
  std::fputs(fmt::format("polykos: warning: {}\n", message).c_str(), stderr);
}

Reader::Reader() : state_(std::make_unique<State>()) {}

Reader::Reader(std::string_view location, const ReadOptions& options)
    : Reader(open_location(parse_location(location), options)) {}

Reader::Reader(Reader&&) noexcept = default;
Reader& Reader::operator=(Reader&&) noexcept = default;
Reader::~Reader() = default;

const Location& Reader::location() const { return state_->source->about().location; }
std::string Reader::name() const { return state_->source->about().name; }
const std::vector<Index>& Reader::shape() const { return state_->source->about().shape; }
ElementType Reader::element_type() const { return state_->source->about().type; }
bool Reader::is_complex() const { return state_->source->imaginary_part() != nullptr; }

void Reader::require_rank(int rank) const {
  if (std::ssize(shape()) == rank || (rank == 1 && is_series())) return;
  const bool is_grid = location().dataset.empty() && rank == 1;
  throw InputError(fmt::format("{} has rank {}, shape {}; name a dataset of rank {}{}", name(),
                               shape().size(), detail::shape_text(shape()), rank,
                               is_grid ? ", or a table's column by number, as in ':2'" : ""));
}

void Reader::read_elements(Index first_row, detail::ValueType type, void* out,
                           std::size_t count) const {
  const Index length = size();
  const std::span<const Index> extents = is_series() ? std::span(&length, 1) : std::span(shape());
  const detail::Interval rows =
      detail::whole_rows(extents, first_row, count, state_->source->about().name);
  const Index row_size = detail::row_size_of(extents);
  state_->source->read_as(type, {rows.begin * row_size, rows.end * row_size},
                          static_cast<std::byte*>(out));
}

void Reader::read_elements(const Block& block, detail::ValueType type, void* out,
                           std::size_t count) const {
  detail::require_block(shape(), block, count, state_->source->about().name);
  if (type.part != element_type()) {
    throw UsageError(fmt::format("{} holds {}, not {}; read a block in the dataset's own type",
                                 name(), name_of(element_type()), name_of(type.part)));
  }
  if (count == 0) return;
  if (is_series()) return read_elements(block.first_row + block.first_column, type, out, count);
  if (type.is_complex) {
    return detail::read_complex(*state_->source, type.part, block.rows * block.columns, out,
                                [&](auto& part, std::byte* to) { part.read_block(block, to); });
  }
  state_->source->read_block(block, static_cast<std::byte*>(out));
}

void Reader::read_flat_elements(Index first, detail::ValueType type, void* out,
                                std::size_t count) const {
  const auto wanted = static_cast<Index>(count);
  if (first < 0 || first > size() - wanted) {
    throw UsageError(fmt::format("{} elements from element {} are not inside {}, which has {}",
                                 count, first, name(), size()));
  }
  state_->source->read_as(type, {first, first + wanted}, static_cast<std::byte*>(out));
}

std::size_t Reader::count_to_allocate(detail::ValueType type) const {
  state_->source->require_backing_beyond(gibibyte / 4);
  const auto needed_bytes = static_cast<double>(size() * type.bytes());
  if (needed_bytes > physical_memory_bytes()) {
    throw MemoryError(fmt::format(
        "{} needs {:.1f} GiB, but this machine has {:.1f} GiB; read fewer rows at a time", name(),
        needed_bytes / gibibyte, physical_memory_bytes() / gibibyte));
  }
  return size();
}

}  // namespace pk::io
