#pragma once

#include <functional>
#include <string>
#include <vector>

#include <polykos/io/read_options.hpp>

#include "command/common/command.hpp"

namespace pk::command {

/// These options, followed by --header, --separator and --decimal.
std::vector<Option> with_table_options(std::vector<Option> own);

/// What those three say, with warnings going to the console. Throws UsageError for a bad value.
io::ReadOptions read_options(const Arguments& arguments);
/// The same where `value_of` gives an option's value, or an empty text if it was not given.
io::ReadOptions read_options(const std::function<std::string(const std::string&)>& value_of);

}  // namespace pk::command
