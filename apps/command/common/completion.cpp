#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstdio>

#include <polykos/support/error.hpp>

#include "command/common/command.hpp"

namespace pk::command {
namespace {

// With no reply, the shell completes a file's name.
constexpr std::string_view completion_script = R"(_polykos() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} before=${{COMP_WORDS[COMP_CWORD-1]}} choices=
  if ((COMP_CWORD == 1)); then
    choices='{commands} --help --version'
  else
    case "${{COMP_WORDS[1]}} $before" in
{values}    esac
    if [[ $word == -* ]]; then
      case ${{COMP_WORDS[1]}} in
{options}      esac
    fi
  fi
  COMPREPLY=($(compgen -W "$choices" -- "$word"))
}}
complete -o default -F _polykos polykos
)";

/// The plain words in a value name such as `auto|peer|W,W,...`.
std::string choices_in(const std::string& value_name) {
  std::string choices;
  for (std::size_t start = 0; start < value_name.size();) {
    const std::string word = value_name.substr(start, value_name.find('|', start) - start);
    if (word.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") == std::string::npos) {
      choices += (choices.empty() ? "" : " ") + word;
    }
    start += word.size() + 1;
  }
  return choices;
}

Exit run_completion(const Arguments& arguments) {
  const std::string shell = arguments.text("SHELL", "bash");
  if (shell != "bash" && shell != "zsh") {
    throw UsageError(fmt::format("there is no completion for '{}'; name bash or zsh", shell));
  }
  std::vector<std::string> names;
  std::string values;
  std::string options;
  for (const Command& command : all_commands()) {
    names.push_back(command.name);
    std::string flags = "--help";
    for (const Option& option : command.options) {
      const bool is_flag = option.name.starts_with("--");
      if (is_flag) flags += " " + option.name;
      const std::string choices = choices_in(option.value_name);
      if (choices.empty()) continue;
      values += fmt::format("      '{} {}') choices='{}' ;;\n", command.name,
                            is_flag ? option.name : command.name, choices);
    }
    options += fmt::format("        {}) choices='{}' ;;\n", command.name, flags);
  }
  if (shell == "zsh") std::fputs("autoload -U +X bashcompinit && bashcompinit\n", stdout);
  std::fputs(fmt::format(completion_script, fmt::arg("commands", fmt::join(names, " ")),
                         fmt::arg("values", values), fmt::arg("options", options))
                 .c_str(),
             stdout);
  return Exit::done;
}

}  // namespace

Command completion_command() {
  return {"completion",
          "Print a script with which a shell completes commands and options",
          "polykos completion bash > ~/.local/share/bash-completion/completions/polykos",
          {{"SHELL", "bash|zsh", "Default: bash"}},
          run_completion};
}

}  // namespace pk::command
