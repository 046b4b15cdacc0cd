#include <fmt/format.h>

#include <charconv>
#include <cmath>
#include <optional>

#include <polykos/support/error.hpp>
#include <polykos/support/text.hpp>

namespace pk {
namespace {

template <class T>
std::optional<T> read_whole_text(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  T value{};
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  return error == std::errc{} && stop == end ? std::optional(value) : std::nullopt;
}

std::optional<Index> read_integer(std::string_view text) {
  if (const auto plain = read_whole_text<Index>(text)) return plain;
  if (text.starts_with("2^")) {
    const auto exponent = read_whole_text<unsigned>(text.substr(2));
    return exponent && *exponent < 63 ? std::optional(Index{1} << *exponent) : std::nullopt;
  }
  const auto real = read_whole_text<double>(text);
  const bool is_exact = real && std::abs(*real) < 0x1p53 && *real == std::floor(*real);
  // "1.000" is a thousand to some people and one to others.
  const bool has_exponent = text.find_first_of("eE") != std::string_view::npos;
  return is_exact && has_exponent ? std::optional(static_cast<Index>(*real)) : std::nullopt;
}

}  // namespace

Index parse_integer(std::string_view what, std::string_view text, Index least, Index most) {
  const auto value = read_integer(text);
  if (!value || *value < least || *value > most) {
    throw UsageError(
        fmt::format("{} must be a whole number from {} to {}, not '{}'", what, least, most, text));
  }
  return *value;
}

std::vector<Index> parse_integers(std::string_view what, std::string_view text, Index least,
                                  Index most) {
  const std::vector<std::string> items = detail::split_list(text);
  std::vector<Index> values;
  values.reserve(items.size());
  for (const std::string& item : items) values.push_back(parse_integer(what, item, least, most));
  return values;
}

double parse_real(std::string_view what, std::string_view text) {
  const auto value = read_whole_text<double>(text);
  if (!value || !std::isfinite(*value)) {
    throw UsageError(
        fmt::format("{} must be a finite number such as 0.5 or 1e-3, not '{}'", what, text));
  }
  return *value;
}

std::uint64_t parse_seed(std::string_view what, std::string_view text) {
  const auto value = read_whole_text<std::uint64_t>(text);
  if (!value) {
    throw UsageError(
        fmt::format("{} must be a whole number from 0 to 2^64 - 1, not '{}'", what, text));
  }
  return *value;
}

std::vector<std::string> detail::split_list(std::string_view text) {
  std::vector<std::string> items(1);
  for (const char letter : text) {
    if (letter == ',') {
      items.emplace_back();
    } else if (letter != ' ' || !items.back().empty()) {
      items.back() += letter;
    }
  }
  return items;
}

std::string detail::format_bytes(Index bytes) {
  if (bytes < 1024) return fmt::format("{} bytes", bytes);
  double amount = static_cast<double>(bytes) / 1024;
  const char* prefix = "KMGTPE";
  for (; amount >= 1024; ++prefix) amount /= 1024;
  return fmt::format("{:.1f} {}iB", amount, *prefix);
}

}  // namespace pk
