#pragma once

#include <map>
#include <string>
#include <vector>

#include "command/common/command.hpp"

namespace pk::command {

inline Option config_option() {
  return {"--config", "FILE.toml", "Take options from this file; the command line overrides it"};
}

/// Adds what a TOML file has for this command, at its top or under the command's name, to the
/// values from the command line. Throws UsageError or InputError, naming the file.
void add_config(const std::string& path, const Command& command, const std::vector<Command>& all,
                std::map<std::string, std::vector<std::string>>& values);

}  // namespace pk::command
