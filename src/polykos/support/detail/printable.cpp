#include <algorithm>
#include <array>
#include <cstdio>
#include <cstring>
#include <cwchar>
#include <locale>
#include <utility>

#include <polykos/support/text.hpp>

namespace pk {
namespace {

/// The first character and its length, which is 0 if the text does not start with UTF-8.
std::pair<char32_t, std::size_t> first_character(std::string_view text) {
  static const auto& utf8 =
      std::use_facet<std::codecvt<char32_t, char8_t, std::mbstate_t>>(std::locale::classic());
  std::array<char8_t, 4> bytes{};
  const std::size_t size = std::min(text.size(), bytes.size());
  std::memcpy(bytes.data(), text.data(), size);
  std::mbstate_t state{};
  const char8_t* read = bytes.data();
  char32_t code = 0;
  char32_t* written = &code;
  utf8.in(state, bytes.data(), bytes.data() + size, read, &code, &code + 1, written);
  const bool is_surrogate = code >= 0xd800 && code <= 0xdfff;
  return {code, is_surrogate ? 0 : read - bytes.data()};
}

// Unicode's controls from DEL on, its line and paragraph separators, and its Bidi_Control
// characters with the deprecated format characters that follow them.
bool is_control(char32_t code) {
  return (code >= 0x7f && code <= 0x9f) || code == 0x61c || code == 0x200e || code == 0x200f ||
         (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x206f);
}

}  // namespace

std::string printable(std::string_view text) {
  if (std::ranges::all_of(text, [](char byte) { return byte >= ' ' && byte <= '~'; })) {
    return std::string(text);
  }
  std::string result;
  while (!text.empty()) {
    const auto [code, length] = first_character(text);
    std::array<char, 12> escape{};
    if (length == 0 || code < 0x20) {
      std::snprintf(escape.data(), escape.size(), "\\x%02x", static_cast<unsigned char>(text[0]));
    } else if (is_control(code)) {
      std::snprintf(escape.data(), escape.size(), "\\u%04x", static_cast<unsigned>(code));
    }
    result += escape[0] != '\0' ? std::string_view(escape.data()) : text.substr(0, length);
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return result;
}

}  // namespace pk
