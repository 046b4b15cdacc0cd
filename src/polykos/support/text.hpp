#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <polykos/support/index.hpp>

namespace pk {

/// Reads a whole number in [least, most], also written as 1e6 or 2^20. Throws UsageError, naming
/// `what`, for anything else.
Index parse_integer(std::string_view what, std::string_view text, Index least, Index most);
/// Reads such numbers, separated by commas.
std::vector<Index> parse_integers(std::string_view what, std::string_view text, Index least,
                                  Index most);

/// Reads a finite number, whatever the locale.
double parse_real(std::string_view what, std::string_view text);
/// Reads a whole number from 0 to 2^64 - 1.
std::uint64_t parse_seed(std::string_view what, std::string_view text);

/// Any bytes as one line of valid UTF-8 that cannot steer a terminal or reorder the text around it.
/// Bytes below 0x20, and those that are not UTF-8, become `\xNN`. Other control characters, line
/// separators and bidirectional marks become `\uNNNN`, so one line of JSON keeps its meaning.
std::string printable(std::string_view text);

/// The end of a message about an unknown name: "did you mean 'x'?" for the nearest known name that
/// it misspells, cuts short or spells out, and `otherwise` if there is none.
std::string suggestion(std::string_view unknown, const std::vector<std::string>& known,
                       const std::string& otherwise);

namespace detail {

std::vector<std::string> split_list(std::string_view text);
/// For example "1.5 GiB".
std::string format_bytes(Index bytes);

}  // namespace detail
}  // namespace pk
