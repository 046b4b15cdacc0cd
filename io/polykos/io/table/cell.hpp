#pragma once

#include <string_view>

#include <polykos/io/read_options.hpp>

// What the text of one cell means.
namespace pk::io::detail {

/// `missing` is an empty cell or a word such as NA. A `figure` is no number and no word: a date, an
/// amount or a spreadsheet's error.
enum class Content { missing, word, figure, number };

Content content_of(std::string_view cell);

inline bool is_letter(char byte) { return (byte | 0x20) >= 'a' && (byte | 0x20) <= 'z'; }

/// Whether it holds nothing but digits.
bool is_whole(std::string_view cell);

/// The number that the cell spells with this mark. It may be infinite.
std::optional<double> read_number(std::string_view cell, DecimalMark mark);

/// The number as C spells it, without thousands separators. Nothing if they are out of place.
std::optional<std::string> plain_spelling(std::string_view cell, DecimalMark mark);

}  // namespace pk::io::detail
