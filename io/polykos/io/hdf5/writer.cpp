#include <polykos/io/writer.hpp>

#include <fmt/format.h>

#include <polykos/io/detail/text.hpp>
#include <polykos/io/hdf5/labels.hpp>
#include <polykos/io/hdf5/vtk_image.hpp>
#include <polykos/io/hdf5/writer_access.hpp>
#include <polykos/io/hdf5/writer_file.hpp>
#include <polykos/io/output_file.hpp>
#include <polykos/support/error.hpp>

namespace pk::io {
namespace {

namespace fs = std::filesystem;
using detail::printable;
using detail::ValueType;

std::string user_attribute_name(std::string_view name) {
  if (name.empty() || name == detail::format_version_name) {
    throw UsageError(fmt::format("an attribute cannot be named '{}'; choose another name", name));
  }
  return std::string(name);
}

}  // namespace

Writer::Writer(fs::path path, Mode mode)
    : file_(std::make_unique<OpenFile>(std::move(path), mode)) {}
Writer::Writer(std::unique_ptr<OpenFile> file) : file_(std::move(file)) {}
Writer::Writer(Writer&&) noexcept = default;
Writer& Writer::operator=(Writer&&) noexcept = default;
Writer::~Writer() = default;

Writer::OpenFile& Writer::open_file() {
  if (!file_) throw UsageError("a Writer was used after commit() or a move; make a new one");
  return *file_;
}

void Writer::create_dataset(std::string_view dataset, ValueType type,
                            std::span<const Index> shape) {
  open_file().create(detail::absolute_name(dataset), type, shape);
}

void Writer::write_elements(std::string_view dataset, Index first_row, ValueType type,
                            const void* values, std::size_t count) {
  open_file().write(detail::absolute_name(dataset), first_row, type, values, count);
}

void Writer::write_elements(std::string_view dataset, const Block& block, ValueType type,
                            const void* values, std::size_t count) {
  open_file().write(detail::absolute_name(dataset), block, type, values, count);
}

void Writer::close_dataset(std::string_view dataset) {
  open_file().close(detail::absolute_name(dataset));
}

void Writer::set_shape(std::string_view group, std::span<const Index> shape) {
  open_file().set_shape(detail::absolute_name(group), shape);
}

void Writer::set_attribute(std::string_view name, std::string_view value) {
  open_file().set_text_attribute(user_attribute_name(name), std::string(value));
}

void Writer::set_attribute(std::string_view name, double value) {
  set_number(name, ElementType::float64, &value);
}

void Writer::set_number(std::string_view name, ElementType type, const void* value) {
  open_file().set_attribute(user_attribute_name(name), detail::native_type(type), value);
}

void Writer::label(const std::vector<std::string>& datasets, const Labels& labels) {
  open_file().apply(detail::copy_labels, datasets, labels);
}

void Writer::show_in_vtk(std::string_view dataset, const std::vector<std::vector<double>>& axes) {
  open_file().apply(detail::write_vtk_image, detail::absolute_name(dataset), axes);
}

Writer detail::Revision::open(Revision revision) {
  return Writer(std::make_unique<Writer::OpenFile>(std::move(revision)));
}

void detail::Revision::adopt(Writer& writer, const std::string& dataset, ElementType type,
                             std::span<const Index> shape, std::uint64_t offset) {
  writer.open_file().create(dataset, type, shape, true, offset);
  writer.close_dataset(dataset);
}

detail::OpenedFile detail::WriterAccess::begin_sharing(Writer& writer, bool needs_name) {
  return writer.open_file().begin_sharing(needs_name);
}

void detail::WriterAccess::end_sharing(Writer& writer) { writer.open_file().end_sharing(); }

Index detail::WriterAccess::reserve(Writer& writer, std::string_view dataset, ValueType type,
                                    std::span<const Index> shape) {
  return writer.open_file().reserve(absolute_name(dataset), type, shape);
}

void detail::WriterAccess::close(Writer& writer, std::string_view dataset) {
  writer.close_dataset(dataset);
}

bool detail::WriterAccess::flush_for_others(Writer& writer) {
  return writer.open_file().flush_for_others();
}

void Writer::commit() {
  OpenFile& file = open_file();
  const std::unique_ptr<OpenFile> closed_even_on_failure = std::move(file_);
  file.commit();
}

void require_distinct(const fs::path& output, const fs::path& input) {
  if (!is_same_file(output, input)) return;
  throw UsageError(
      fmt::format("the output {} is the same file as the input {}; choose another output",
                  printable(output.native()), printable(input.native())));
}

}  // namespace pk::io
