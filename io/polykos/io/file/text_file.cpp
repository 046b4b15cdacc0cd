#include <fmt/format.h>
#include <iconv.h>

#include <algorithm>
#include <cerrno>
#include <iterator>
#include <system_error>
#include <utility>

#include <polykos/io/detail/text.hpp>
#include <polykos/io/file/format.hpp>
#include <polykos/io/text_file.hpp>
#include <polykos/support/error.hpp>

namespace pk::io {
namespace {

// iconv takes the byte order from the mark.
std::string from_utf16(std::string bytes, const std::string& name) {
  std::string text(bytes.size() / 2 * 3, '\0');
  char* in = bytes.data();
  char* out = text.data();
  std::size_t unread = bytes.size();
  std::size_t room = text.size();
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  if (converter == reinterpret_cast<iconv_t>(-1)) {
    throw InputError(name + " is UTF-16, which this system cannot convert; save it as UTF-8");
  }
  iconv(converter, &in, &unread, &out, &room);
  iconv_close(converter);
  text.resize(text.size() - room);
  if (unread == 0) return text;
  throw InputError(fmt::format("{}, line {}: this is not valid UTF-16; save it as UTF-8", name,
                               std::ranges::count(text, '\n') + 1));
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
  read_block();
  if (block_.starts_with("\xFF\xFE") || block_.starts_with("\xFE\xFF")) {
    block_.append(std::istreambuf_iterator<char>(&file_), {});
    block_ = from_utf16(std::move(block_), name);
  }
  if (block_.starts_with("\xEF\xBB\xBF")) used_ = 3;
}

bool TextFile::read_block() {
  block_.resize(std::size_t{64} << 10);
  block_.resize(file_.sgetn(block_.data(), std::ssize(block_)));
  used_ = 0;
  return !block_.empty();
}

std::optional<std::string_view> TextFile::next_line() {
  const auto has_more = [&] { return used_ < block_.size() || read_block(); };
  if (has_more() && follows_carriage_return_ && block_[used_] == '\n') ++used_;
  if (!has_more()) return std::nullopt;
  line_.clear();
  ++line_number_;
  while (has_more()) {
    const char byte = block_[used_++];
    follows_carriage_return_ = byte == '\r';
    if (byte == '\n' || byte == '\r') break;
    if (byte == 0) {
      fail(
          "there is a zero byte, so this is not a text file, or is UTF-16 without a byte order "
          "mark; save it as UTF-8");
    }
    if (line_.size() >= longest_line) fail("the line is longer than 64 MiB");
    line_ += byte;
  }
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
