#pragma once

#include <string>
#include <vector>

#include <polykos/io/table/layout.hpp>

// The names of a table's columns.
namespace pk::io::detail {

/// From the row of the header that names the most. A column without a name has its number from 1.
std::vector<std::string> column_names(const Layout& layout);

/// The column with this name in any row of the header, in any letter case, or else with this
/// number. The name starts with a slash, as in a Location. Throws InputError if several match.
std::optional<std::size_t> find_column(const TableText& table, const Layout& layout,
                                       const std::string& name);

/// Throws InputError if the header's last row could also be a row of data with a faulty cell.
void require_certain_header(const TableText& table, const Layout& layout);

}  // namespace pk::io::detail
