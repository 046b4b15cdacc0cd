#include <algorithm>
#include <array>
#include <charconv>
#include <nlohmann/json.hpp>

#include <polykos/support/text.hpp>
#include <polykos/trace/detail/json_text.hpp>

namespace pk::detail {
namespace {

void append_number(std::string& out, std::int64_t value) {
  std::array<char, 20> digits{};
  out.append(digits.data(), std::to_chars(digits.begin(), digits.end(), value).ptr);
}

}  // namespace

void JsonText::begin_member(std::string_view key) {
  if (out_.back() != '{') out_ += ',';
  out_ += '"';
  out_ += key;
  out_ += "\":";
}

JsonText& JsonText::open(std::string_view key) {
  if (!key.empty()) begin_member(key);
  out_ += '{';
  return *this;
}

JsonText& JsonText::close() {
  out_ += '}';
  return *this;
}

JsonText& JsonText::text(std::string_view key, std::string_view value) {
  begin_member(key);
  const auto is_plain = [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; };
  if (std::ranges::all_of(value, is_plain)) {
    ((out_ += '"') += value) += '"';
  } else {
    out_ += printable(
        nlohmann::json(value).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
  }
  return *this;
}

JsonText& JsonText::signed_number(std::string_view key, std::int64_t value) {
  begin_member(key);
  append_number(out_, value);
  return *this;
}

JsonText& JsonText::numbers(std::string_view key, std::span<const int> values) {
  begin_member(key);
  out_ += '[';
  for (const int value : values) {
    if (out_.back() != '[') out_ += ',';
    append_number(out_, value);
  }
  out_ += ']';
  return *this;
}

JsonText& JsonText::boolean(std::string_view key, bool value) {
  begin_member(key);
  out_ += value ? "true" : "false";
  return *this;
}

JsonText& JsonText::microseconds(std::string_view key, std::int64_t nanoseconds) {
  number(key, nanoseconds / 1000);
  out_ += '.';
  for (const int unit : {100, 10, 1}) out_ += static_cast<char>('0' + nanoseconds / unit % 10);
  return *this;
}

}  // namespace pk::detail
