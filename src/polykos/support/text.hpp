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
/// Reads a finite number, whatever the locale.
double parse_real(std::string_view what, std::string_view text);
/// Reads a whole number from 0 to 2^64 - 1.
std::uint64_t parse_seed(std::string_view what, std::string_view text);

namespace detail {

std::vector<std::string> split_list(std::string_view text);
/// For example "1.5 GiB".
std::string format_bytes(Index bytes);

}  // namespace detail
}  // namespace pk
