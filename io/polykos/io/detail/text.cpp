#include <polykos/io/detail/text.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cwchar>
#include <locale>
#include <stdexcept>

namespace pk::io::detail {
namespace {

std::locale unicode_locale() {
  try {
    return std::locale("C.UTF-8");
  } catch (const std::runtime_error&) {
    return std::locale::classic();
  }
}

// By way of the capitals, so that both of Greek's small sigmas become one.
std::string lower_case_beyond_ascii(const std::string& text) {
  static const std::locale locale = unicode_locale();
  const auto& codec = std::use_facet<std::codecvt<wchar_t, char, std::mbstate_t>>(locale);
  std::mbstate_t state{};
  std::wstring wide(text.size(), L'\0');
  const char* read = nullptr;
  wchar_t* decoded = nullptr;
  codec.in(state, text.data(), text.data() + text.size(), read, wide.data(),
           wide.data() + wide.size(), decoded);
  if (read != text.data() + text.size() || std::mbsinit(&state) == 0) return text;
  wide.resize(decoded - wide.data());
  for (wchar_t& letter : wide) letter = std::tolower(std::toupper(letter, locale), locale);
  std::string lower(wide.size() * codec.max_length(), '\0');
  const wchar_t* encoded = nullptr;
  char* written = nullptr;
  codec.out(state, wide.data(), wide.data() + wide.size(), encoded, lower.data(),
            lower.data() + lower.size(), written);
  lower.resize(written - lower.data());
  return lower;
}

}  // namespace

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  const bool is_ascii = std::ranges::none_of(text, [](char byte) { return (byte & 0x80) != 0; });
  return is_ascii ? lower : lower_case_beyond_ascii(lower);
}

std::string printable(const Location& location) {
  return printable(location.file.native() + ':' + location.dataset);
}

std::string shape_text(std::span<const Index> shape) {
  return fmt::format("({})", fmt::join(shape, ", "));
}

std::string absolute_name(std::string_view dataset) {
  std::string name = "/";
  for (const char character : dataset) {
    if (character != '/' || name.back() != '/') name += character;
  }
  if (name.size() > 1 && name.back() == '/') name.pop_back();
  return name;
}

std::vector<std::string> parents_of(const std::string& dataset) {
  std::vector<std::string> parents;
  for (std::size_t i = 1; i < dataset.size(); ++i) {
    if (dataset[i] == '/') parents.push_back(dataset.substr(0, i));
  }
  return parents;
}

}  // namespace pk::io::detail
