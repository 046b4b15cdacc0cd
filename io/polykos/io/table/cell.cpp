#include <polykos/io/table/cell.hpp>

#include <algorithm>
#include <cmath>

#include <polykos/io/detail/number.hpp>
#include <polykos/io/detail/text.hpp>

namespace pk::io::detail {
namespace {

using Words = std::initializer_list<std::string_view>;

constexpr std::string_view typographic_minus = "\xE2\x88\x92";

bool is_digit(char character) { return character >= '0' && character <= '9'; }

bool skip_one_of(std::string_view& text, Words prefixes) {
  for (const std::string_view prefix : prefixes) {
    if (!text.starts_with(prefix)) continue;
    text.remove_prefix(prefix.size());
    return true;
  }
  return false;
}

std::string_view take_digits(std::string_view& text) {
  const std::string_view digits(text.begin(), std::ranges::find_if_not(text, is_digit));
  text.remove_prefix(digits.size());
  return digits;
}

bool is_one_of(std::string_view cell, Words lower_case_words) {
  constexpr std::size_t longest_word = 8;
  if (cell.empty() || cell.size() > longest_word || is_digit(cell.front())) return false;
  return std::ranges::count(lower_case_words, lower_case(cell)) > 0;
}

}  // namespace

bool is_whole(std::string_view cell) {
  return !cell.empty() && std::ranges::all_of(cell, is_digit);
}

std::optional<std::string> plain_spelling(std::string_view cell, DecimalMark mark) {
  const std::string_view decimal = mark == DecimalMark::point ? "." : ",";
  const std::string_view thousands = mark == DecimalMark::point ? "," : ".";
  std::string text = skip_one_of(cell, {"-", typographic_minus}) ? "-" : "";
  if (text.empty()) skip_one_of(cell, {"+"});
  const std::string_view first_group = take_digits(cell);
  text += first_group;
  while (skip_one_of(cell, {thousands, "'", "’", "\xC2\xA0", "\xE2\x80\xAF"})) {
    const std::string_view group = take_digits(cell);
    if (first_group.empty() || first_group.size() > 3 || first_group[0] == '0' || group.size() != 3)
      return std::nullopt;
    text += group;
  }
  if (skip_one_of(cell, {decimal})) {
    // "1," is a cell of a row that was split in the wrong place, and "1." is Fortran's.
    if (mark == DecimalMark::comma && (cell.empty() || !is_digit(cell[0]))) return std::nullopt;
    text += '.';
  } else if (!cell.empty() && (first_group.empty() || (cell[0] | 0x20) != 'e')) {
    return std::nullopt;  // 2024Q1 is a quarter, not a number with Fortran's exponent.
  }
  return text.append(cell);
}

std::optional<double> read_number(std::string_view cell, DecimalMark mark) {
  if (const std::optional<std::string> text = plain_spelling(cell, mark))
    return parse_number(*text);
  const bool is_negative = skip_one_of(cell, {"-", typographic_minus});
  if (!is_negative) skip_one_of(cell, {"+"});
  if (!is_one_of(cell, {"inf", "infinity"})) return std::nullopt;
  return is_negative ? -HUGE_VAL : HUGE_VAL;
}

Content content_of(std::string_view cell) {
  const Words none{"na", "n/a", "#n/a", "<na>", "nan", "-nan", "null", "none", "."};
  if (cell.empty() || is_one_of(cell, none)) return Content::missing;
  if (read_number(cell, DecimalMark::point) || read_number(cell, DecimalMark::comma)) {
    return Content::number;
  }
  if (cell.starts_with('#') && cell.find_first_of(" !?") == cell.size() - 1) return Content::figure;
  while (skip_one_of(cell, {"$", "€", "£", "¥", "+", "-", typographic_minus, ".", "("})) continue;
  constexpr int letters_of_a_month = 3;
  const bool is_figure = !cell.empty() && is_digit(cell.front()) &&
                         std::ranges::count_if(cell, is_letter) <=
                             std::ranges::count_if(cell, is_digit) + letters_of_a_month;
  return is_figure ? Content::figure : Content::word;
}

}  // namespace pk::io::detail
