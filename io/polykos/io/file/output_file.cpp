#include <polykos/io/output_file.hpp>

#include <span>
#include <utility>

#include <polykos/io/file/staged_file.hpp>

namespace pk::io {

bool is_same_file(const std::filesystem::path& first, const std::filesystem::path& second) {
  std::error_code ignored;
  if (std::filesystem::equivalent(first, second, ignored)) return true;
  const std::filesystem::path one = detail::follow_links(std::filesystem::absolute(first, ignored));
  const std::filesystem::path other =
      detail::follow_links(std::filesystem::absolute(second, ignored));
  return one.filename() == other.filename() &&
         std::filesystem::equivalent(one.parent_path(), other.parent_path(), ignored);
}

TextWriter::TextWriter(std::filesystem::path path)
    : file_(std::make_unique<detail::StagedFile>(std::move(path))) {}

TextWriter::~TextWriter() = default;

void TextWriter::write(std::string_view text) {
  file_->write(file_->size(), std::as_bytes(std::span(text)));
  file_->throw_if_failed();
}

void TextWriter::commit() { file_->publish(); }

}  // namespace pk::io
