#include <fmt/format.h>

#include <cerrno>
#include <system_error>
#include <utility>

#include <polykos/io/detail/text.hpp>
#include <polykos/io/file/format.hpp>
#include <polykos/io/text_file.hpp>
#include <polykos/support/error.hpp>

namespace pk::io {
namespace {

constexpr int end_of_file = std::char_traits<char>::eof();

void append_utf8(std::string& text, char32_t point) {
  const int extra_bytes = point < 0x80 ? 0 : point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
  const unsigned lead = extra_bytes == 0 ? 0 : 0xFF80U >> extra_bytes;
  text += static_cast<char>(lead | point >> (6 * extra_bytes));
  for (int left = extra_bytes - 1; left >= 0; --left) {
    text += static_cast<char>(0x80 | (point >> (6 * left) & 0x3F));
  }
}

}  // namespace

TextFile::TextFile(std::filesystem::path path) : path_(std::move(path)) {
  const std::string name = detail::printable(path_.native());
  std::error_code ignored;
  if (std::filesystem::is_directory(path_, ignored)) {
    throw InputError(name + " is a folder; name a file");
  }
  if (file_.open(path_, std::ios::in | std::ios::binary) == nullptr) {
    throw InputError(errno == ENOENT ? name + " does not exist; check the path"
                                     : fmt::format("{} cannot be read ({})", name,
                                                   std::generic_category().message(errno)));
  }
  detect_encoding();
}

void TextFile::detect_encoding() {
  unread_.resize(3);
  unread_.resize(file_.sgetn(unread_.data(), 3));
  const bool has_pair = unread_.size() >= 2;
  if (unread_.starts_with("\xFF\xFE") || (has_pair && unread_[0] != 0 && unread_[1] == 0)) {
    encoding_ = Encoding::utf16_little;
  } else if (unread_.starts_with("\xFE\xFF") || (has_pair && unread_[0] == 0 && unread_[1] != 0)) {
    encoding_ = Encoding::utf16_big;
  }
  for (const std::string_view mark : {"\xEF\xBB\xBF", "\xFF\xFE", "\xFE\xFF"}) {
    if (unread_.starts_with(mark)) unread_.erase(0, mark.size());
  }
}

int TextFile::next_unit() {
  const auto next_byte = [&] {
    if (unread_.empty()) return file_.sbumpc();
    const int byte = static_cast<unsigned char>(unread_.front());
    unread_.erase(0, 1);
    return byte;
  };
  const int first = next_byte();
  if (encoding_ == Encoding::utf8 || first == end_of_file) return first;
  const int second = next_byte();
  if (second == end_of_file) fail("the file ends in the middle of a UTF-16 character");
  return encoding_ == Encoding::utf16_little ? second << 8 | first : first << 8 | second;
}

void TextFile::append_utf16(int unit) {
  if (unit >= 0xD800 && unit < 0xE000) {
    const int trail = next_unit();
    if (unit >= 0xDC00 || trail < 0xDC00 || trail >= 0xE000) fail("this is not valid UTF-16");
    unit = 0x10000 + ((unit - 0xD800) << 10) + (trail - 0xDC00);
  }
  append_utf8(line_, static_cast<char32_t>(unit));
}

std::optional<std::string_view> TextFile::next_line() {
  line_.clear();
  ++line_number_;
  int unit = next_unit();
  if (follows_carriage_return_ && unit == '\n') unit = next_unit();
  if (unit == end_of_file) {
    --line_number_;
    return std::nullopt;
  }
  for (; unit != end_of_file && unit != '\n' && unit != '\r'; unit = next_unit()) {
    if (unit == 0)
      fail("there is a zero byte, so this is not a text file; save it as UTF-8, or as HDF5");
    if (line_.size() >= longest_line) fail("the line is longer than 64 MiB");
    if (encoding_ == Encoding::utf8) {
      line_ += static_cast<char>(unit);
    } else {
      append_utf16(unit);
    }
  }
  follows_carriage_return_ = unit == '\r';
  return line_;
}

void TextFile::fail(std::string_view cause) const {
  throw InputError(
      fmt::format("{}, line {}: {}", detail::printable(path_.native()), line_number_, cause));
}

std::string TextFile::quote(std::string_view text) {
  constexpr std::size_t longest = 40;
  if (text.size() <= longest) return fmt::format("'{}'", detail::printable(text));
  std::size_t cut = longest;
  while (cut > 0 && (text[cut] & 0xC0) == 0x80) --cut;
  return fmt::format("'{}...'", detail::printable(text.substr(0, cut)));
}

bool is_hdf5(const std::filesystem::path& path) {
  std::error_code ignored;
  return std::filesystem::is_regular_file(path, ignored) && detail::has_hdf5_signature(path);
}

}  // namespace pk::io
