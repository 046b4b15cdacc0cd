#pragma once

#include <polykos/io/location.hpp>
#include <polykos/support/index.hpp>
#include <polykos/support/text.hpp>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace pk::io::detail {

using pk::printable;

/// "file:/dataset", made printable.
std::string printable(const Location& location);

/// For UTF-8 in any script, whatever the program's locale. Other bytes stay as they are.
std::string lower_case(std::string_view text);

/// Such as "(3, 4)".
std::string shape_text(std::span<const Index> shape);

/// The dataset name with one leading slash, and none doubled or trailing.
std::string absolute_name(std::string_view dataset);

/// "/a" and "/a/b" for the absolute name "/a/b/c".
std::vector<std::string> parents_of(const std::string& dataset);

}  // namespace pk::io::detail
