#include "command/common/config.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <fstream>
#include <locale>
#include <sstream>

#include <polykos/support/error.hpp>
#include <polykos/support/text.hpp>

namespace pk::command {
namespace {

using OptionValues = std::map<std::string, std::vector<std::string>>;

// CLI11 2.1 takes a # in quotes for a comment, and misses one after a heading or within a list.
std::string without_comment(const std::string& line) {
  char quote = '\0';
  for (std::size_t at = 0; at < line.size(); ++at) {
    if (quote == '\0' && line[at] == '#') return line.substr(0, at);
    if (quote == '\0' && (line[at] == '"' || line[at] == '\'')) {
      quote = line[at];
    } else if (line[at] == quote) {
      quote = '\0';
    }
  }
  return line;
}

std::vector<CLI::ConfigItem> read_config(const std::string& path) {
  std::ifstream file(path);
  std::error_code ignored;
  if (!file || std::filesystem::is_directory(path, ignored)) {
    throw InputError(fmt::format("cannot read the configuration {}: {}", path,
                                 std::generic_category().message(file ? EISDIR : errno)));
  }
  std::stringstream text;
  for (std::string line; std::getline(file, line);) {
    if (line.find('\0') != std::string::npos) {
      throw InputError(fmt::format("the configuration {} is not text; name a TOML file", path));
    }
    if (line.starts_with("\xEF\xBB\xBF")) line.erase(0, 3);
    text << without_comment(line) << '\n';
  }
  try {
    return CLI::ConfigTOML().comment('\0')->from_config(text);
  } catch (const std::exception& error) {
    throw InputError(fmt::format("the configuration {} is not TOML: {}", path, error.what()));
  }
}

/// `--checkpoint-every` is `checkpoint-every`, and `INPUT` is `input`.
std::string key_of(std::string name) {
  for (char& letter : name) {
    letter = letter == '_' ? '-' : std::tolower(letter, std::locale::classic());
  }
  return name.starts_with("--") ? name.substr(2) : name;
}

// TOML allows 1_000_000.
std::string without_digit_separators(std::string word) {
  if (word.find_first_not_of("0123456789_") == std::string::npos) std::erase(word, '_');
  return word;
}

class ConfigReader {
 public:
  ConfigReader(const std::string& path, const Command& command) : path_(path), command_(command) {}

  /// `parents` are the item's, without the command's name.
  void add(const CLI::ConfigItem& item, const std::vector<std::string>& parents,
           OptionValues& found) const {
    std::vector<std::string> words = item.inputs;
    std::erase(words, "");
    std::ranges::transform(words, words.begin(), without_digit_separators);
    if (parents == std::vector<std::string>{"param"}) {
      found[option_for("param").name].push_back(
          fmt::format("{}={}", item.name, fmt::join(words, ",")));
      return;
    }
    const Option& option = option_for(parents.empty() ? item.name : item.fullname());
    std::vector<std::string>& values = found[option.name];
    const std::string joined = fmt::format("{}", fmt::join(words, ","));
    if (option.value_name.empty()) {
      if (joined != "true" && joined != "false") refuse(item, "true or false");
      values.assign(joined == "true" ? 1 : 0, joined);
    } else if (words.empty() || joined == "true" || joined == "false" ||
               (words.size() > 1 && option.value_name.starts_with("FILE") &&
                option.count != Option::repeated)) {
      refuse(item, "one value, " + option.value_name);
    } else if (option.name == "--param" || option.count == Option::repeated ||
               option.count == Option::after_dashes) {
      values.insert(values.end(), words.begin(), words.end());
    } else {
      values = {joined};
    }
  }

 private:
  const Option& option_for(const std::string& name) const {
    std::vector<std::string> keys;
    for (const Option& option : command_.options) {
      if (option.name == config_option().name) continue;
      if (keys.emplace_back(key_of(option.name)) == key_of(name)) return option;
    }
    throw UsageError(
        fmt::format("{} sets '{}', which is no option of {}; {}", path_, name, command_.name,
                    suggestion(name, keys, fmt::format("see 'polykos {} --help'", command_.name))));
  }

  [[noreturn]] void refuse(const CLI::ConfigItem& item, const std::string& wanted) const {
    throw UsageError(fmt::format("in {}, '{}' takes {}", path_, item.fullname(), wanted));
  }

  const std::string& path_;
  const Command& command_;
};

}  // namespace

void add_config(const std::string& path, const Command& command, const std::vector<Command>& all,
                OptionValues& values) {
  if (path.empty()) throw UsageError("--config needs a file name");
  const ConfigReader reader(path, command);
  OptionValues found;
  for (const CLI::ConfigItem& item : read_config(path)) {
    // So CLI11 marks where a table starts and ends.
    if (item.name == "++" || item.name == "--") continue;
    std::vector<std::string> parents = item.parents;
    if (!parents.empty() && std::ranges::count(all, parents.front(), &Command::name) > 0) {
      if (parents.front() != command.name) continue;
      parents.erase(parents.begin());
    }
    reader.add(item, parents, found);
  }
  for (const auto& [name, words] : found) {
    std::vector<std::string>& given = values[name];
    // Of two values for one parameter, the later counts.
    if (given.empty() || name == "--param") given.insert(given.begin(), words.begin(), words.end());
  }
}

}  // namespace pk::command
