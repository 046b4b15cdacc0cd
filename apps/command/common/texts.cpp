#include "command/common/texts.hpp"

#include <map>

namespace pk::command {

std::string embedded_text(const std::string& name) {
  static const std::map<std::string, const char*> texts{
#include "command_texts.inc"
  };
  const auto found = texts.find(name);
  return found == texts.end() ? "" : found->second;
}

}  // namespace pk::command
