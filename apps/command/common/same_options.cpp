#include "command/common/same_options.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include <polykos/comm/agreement.hpp>

namespace pk::command {
namespace {

constexpr std::array options_of_one_rank{"--devices",        "--gpus",          "--slice-sms",
                                         "--wait",           "--schedule-seed", "--json",
                                         "--progress-every", "--config"};

std::string setting_of(const Option& option, const std::vector<std::string>& values) {
  if (values.empty()) return "none";
  if (option.value_name.empty()) return "it";
  if (!option.value_name.starts_with("FILE")) return fmt::format("'{}'", fmt::join(values, " "));
  return values.size() == 1 ? "a file" : fmt::format("{} files", values.size());
}

}  // namespace

void require_same_options(const Ranks& ranks, const Command& command, const Arguments& arguments) {
  require_same(ranks, "the command", command.name);
  for (const Option& option : command.options) {
    if (std::ranges::count(options_of_one_rank, option.name) > 0) continue;
    require_same(ranks, option.name, setting_of(option, arguments.all(option.name)));
  }
}

}  // namespace pk::command
