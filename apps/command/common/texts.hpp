#pragma once

#include <string>

namespace pk::command {

/// What one of the files that texts.cmake lists holds, by its name without the folder. It is empty
/// for any other name.
std::string embedded_text(const std::string& name);

}  // namespace pk::command
