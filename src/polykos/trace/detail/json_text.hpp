#pragma once

#include <concepts>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace pk::detail {

/// Appends JSON to a string, member by member. It is many times quicker than building a document,
/// which matters at a million events a second.
class JsonText {
 public:
  explicit JsonText(std::string& out) : out_(out) {}

  /// Opens an object: a member if there is a key.
  JsonText& open(std::string_view key = {});
  JsonText& close();
  /// Bytes that are not UTF-8 become U+FFFD.
  JsonText& text(std::string_view key, std::string_view value);
  JsonText& number(std::string_view key, std::integral auto value) {
    return signed_number(key, static_cast<std::int64_t>(value));
  }
  JsonText& numbers(std::string_view key, std::span<const int> values);
  JsonText& boolean(std::string_view key, bool value);
  /// Writes nanoseconds, which must not be negative, as microseconds.
  JsonText& microseconds(std::string_view key, std::int64_t nanoseconds);

  /// These leave out a value that is empty, zero or false.
  JsonText& known(std::string_view key, std::string_view value) {
    return value.empty() ? *this : text(key, value);
  }
  JsonText& known(std::string_view key, std::uint64_t value) {
    return value == 0 ? *this : number(key, value);
  }
  JsonText& flag(std::string_view key, bool value) { return value ? boolean(key, true) : *this; }

 private:
  void begin_member(std::string_view key);
  JsonText& signed_number(std::string_view key, std::int64_t value);

  std::string& out_;
};

}  // namespace pk::detail
