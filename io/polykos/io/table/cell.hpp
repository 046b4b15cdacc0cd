#pragma once

#include <optional>
#include <string>
#include <string_view>

// What the text of one cell means.
namespace pk::io::detail {

/// What stands before a number's decimals. The other of the two may separate its thousands.
enum class DecimalMark { point, comma };

/// Whether the cell is empty or holds one of the usual words for no value, such as NA.
bool is_missing(std::string_view cell);

/// The number that the cell spells with this mark. It may be infinite.
std::optional<double> read_number(std::string_view cell, DecimalMark mark);

/// Whether it spells one with either mark.
bool is_number(std::string_view cell);

/// Whether it is mostly digits or a spreadsheet's error: a number, date or amount, but no word.
bool looks_like_value(std::string_view cell);

/// Whether it is a value with a currency or per cent sign.
bool is_amount(std::string_view cell);

/// The number as C spells it, without thousands separators. Nothing if they are out of place.
std::optional<std::string> plain_spelling(std::string_view cell, DecimalMark mark);

}  // namespace pk::io::detail
