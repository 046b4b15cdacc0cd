#include "command/common/command.hpp"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <csignal>
#include <cstdio>
#include <exception>

#include <polykos/comm/agreement.hpp>
#include <polykos/comm/version.hpp>
#include <polykos/farm/interrupt.hpp>
#include <polykos/io/version.hpp>
#include <polykos/runtime/runtime.hpp>
#include <polykos/support/error.hpp>
#include <polykos/support/text.hpp>

#include "command/common/config.hpp"
#include "command/common/console.hpp"
#include "command/common/json_outcome.hpp"
#include "command/common/same_options.hpp"
#include "command/common/texts.hpp"

namespace pk::command {
namespace {

/// The command's page in help/, if it has one, and then the example.
std::string help_footer(const std::string& name, const std::string& example) {
  const std::string page = embedded_text(name + ".txt");
  return fmt::format("{}{}Example:\n  {}", page, page.empty() ? "" : "\n", example);
}

/// Newer versions of CLI11 would otherwise break a footer's lines again.
void keep_footer_lines(auto& formatter) {
  if constexpr (requires { formatter.enable_footer_formatting(false); }) {
    formatter.enable_footer_formatting(false);
  }
}

// A configuration may give what is required, so with one that is checked later.
void declare(CLI::App& app, const Command& command, bool has_config) {
  CLI::App& parser = *app.add_subcommand(command.name, command.summary);
  parser.footer(help_footer(command.name, command.example));
  for (const Option& option : command.options) {
    if (option.count == Option::after_dashes) {
      parser.footer(
          fmt::format("-- {}\n  {}\n\n{}", option.value_name, option.help, parser.get_footer()));
      continue;
    }
    if (option.value_name.empty()) {
      parser.add_flag(option.name, option.help);
      continue;
    }
    CLI::Option& added = *parser.add_option(option.name, option.help)->type_name(option.value_name);
    added.required(option.count == Option::required && !has_config);
    if (option.name == "--param") {
      added.take_all();
    } else if (option.count == Option::repeated) {
      added.expected(1, -1)->allow_extra_args()->take_all();
    } else if (option.name.starts_with("--")) {
      added.take_last();
    }
  }
}

/// In reverse, as CLI11 wants them. Each pair of `--param a=1 b=2` gets a `--param` of its own,
/// since an option that took several words would also swallow an input that follows it.
std::vector<std::string> words_of(int argc, char** argv) {
  std::vector<std::string> words;
  for (int next = 1; next < argc; ++next) {
    const std::string word = argv[next];
    const bool is_pair = word.find('=') < word.find_first_of("-./");
    if (is_pair && words.size() >= 2 && words[words.size() - 2] == "--param") {
      words.emplace_back("--param");
    }
    words.push_back(word);
  }
  std::ranges::reverse(words);
  return words;
}

void require_command(const std::string& word, const std::vector<Command>& commands) {
  std::vector<std::string> names{"--help", "--version"};
  for (const Command& command : commands) names.push_back(command.name);
  if (word == "-h" || std::ranges::count(names, word) > 0) return;
  const bool is_option = word.starts_with('-');
  throw UsageError(fmt::format("{} '{}'; {}",
                               is_option ? "name a command before" : "there is no command", word,
                               suggestion(word, names, "see 'polykos --help'")));
}

/// An unknown option comes first, because it often causes the other errors.
std::string describe(const CLI::ParseError& error, const CLI::App& parser) {
  const std::string see_help = fmt::format("see 'polykos {} --help'", parser.get_name());
  std::vector<std::string> names;
  for (const CLI::Option* option : parser.get_options()) {
    for (const std::string& name : option->get_lnames()) names.push_back("--" + name);
  }
  for (const std::string& word : parser.remaining()) {
    if (word == "--") break;
    if (word.size() < 2 || !word.starts_with('-')) continue;
    const std::string name = word.substr(0, word.find('='));
    return fmt::format("{} has no option '{}'; {}", parser.get_name(), name,
                       suggestion(name, names, see_help));
  }
  return fmt::format("{}; {}", error.what(), see_help);
}

/// Whether the option comes before any `--`. This works even if the command line does not parse.
bool mentions(int argc, char** argv, const std::string& option) {
  char** const dashes = std::find(argv, argv + argc, std::string_view("--"));
  return std::any_of(argv, dashes, [&](std::string_view word) {
    return word.substr(0, word.find('=')) == option;
  });
}

/// `polykos --config FILE COMMAND` is `polykos COMMAND --config FILE`.
void move_command_to_front(int argc, char** argv) {
  if (argc < 3 || !mentions(2, argv, "--config")) return;
  const int command = std::string_view(argv[1]) == "--config" ? 3 : 2;
  if (command < argc) std::rotate(argv + 1, argv + command, argv + command + 1);
}

Arguments with_config(std::map<std::string, std::vector<std::string>> values,
                      const Command& command, const std::vector<Command>& commands) {
  if (values["--config"].empty()) return Arguments(std::move(values));
  const std::string path = values["--config"].back();
  add_config(path, command, commands, values);
  for (const Option& option : command.options) {
    if (option.count != Option::required || !values[option.name].empty()) continue;
    throw UsageError(fmt::format("{} is required, here or in {}; see 'polykos {} --help'",
                                 option.name, path, command.name));
  }
  return Arguments(std::move(values));
}

Exit parse_and_run(int argc, char** argv) {
  move_command_to_front(argc, argv);
  const std::vector<Command> commands = all_commands();
  const bool is_workload =
      argc > 1 && std::ranges::count(workload_commands(), argv[1], &Command::name) > 0;
  // Before anything can fail, so that the ranks can agree on who says so.
  const Ranks ranks = is_workload ? Ranks::world() : Ranks{};
  if (ranks.rank() != 0) keep_remarks_quiet();
  if (ranks.rank() == 0 && mentions(argc, argv, "--json")) promise_json();
  if (argc > 1) require_command(argv[1], commands);
  CLI::App app("Runs Polykos's workloads on one or many devices, and says how programs scale.",
               "polykos");
  keep_footer_lines(*app.get_formatter());
  app.footer(help_footer("polykos", "polykos demo") +
             "\n\nEach command's --help has its options, its results and an example.");
  app.set_version_flag("--version", fmt::format("{}, HDF5 {}, {}", version_text(),
                                                io::hdf5_version(), mpi_version()));
  app.require_subcommand(0, 1);
  for (const Command& command : commands) declare(app, command, mentions(argc, argv, "--config"));
  char** const end = argv + argc;
  const bool runs_a_program =
      argc > 1 && std::ranges::any_of(commands, [&](const Command& known) {
        return known.name == argv[1] &&
               std::ranges::count(known.options, Option::after_dashes, &Option::count) > 0;
      });
  char** const dashes = runs_a_program ? std::find(argv, end, std::string_view("--")) : end;
  try {
    app.parse(words_of(static_cast<int>(dashes - argv), argv));
  } catch (const CLI::Success& request) {
    app.exit(request);
    return Exit::done;
  } catch (const CLI::ParseError& error) {
    const auto chosen = app.get_subcommands();
    throw UsageError(chosen.empty() ? fmt::format("{}; see 'polykos --help'", error.what())
                                    : describe(error, *chosen.front()));
  }
  const auto command = std::ranges::find_if(
      commands, [&](const Command& known) { return app.got_subcommand(known.name); });
  if (command == commands.end()) throw UsageError("name a command; see 'polykos --help'");
  std::map<std::string, std::vector<std::string>> values;
  for (const Option& option : command->options) {
    if (option.count == Option::after_dashes) {
      values[option.name].assign(dashes == end ? end : dashes + 1, end);
    } else {
      values[option.name] = app.get_subcommand(command->name)->get_option(option.name)->results();
    }
  }
  const Arguments arguments = with_config(std::move(values), *command, commands);
  const bool takes_json = std::ranges::count(command->options, "--json", &Option::name) > 0;
  if (ranks.rank() == 0 && takes_json && arguments.has("--json")) promise_json();
  require_same_options(ranks, *command, arguments);
  return command->run(arguments);
}

/// For the error that is being handled.
int fail(Exit status, const std::exception& error) {
  const FailureReport report = report_failure(std::current_exception(), static_cast<int>(status));
  if (!report.message.empty()) say_on_any_rank("error", report.message);
  report_error_as_json(report.status, report.message.empty() ? error.what() : report.message);
  return report.status;
}

}  // namespace

std::optional<Index> Arguments::integer(const std::string& name, Index least, Index most) const {
  if (!has(name)) return std::nullopt;
  return parse_integer(name, text(name), least, most);
}

std::uint64_t Arguments::seed() const { return parse_seed("--seed", text("--seed", "0")); }

std::vector<Command> workload_commands() {
  return {filter_command(), add_command(),      lattice_command(),
          heat_command(),   channels_command(), solve_command()};
}

std::vector<Command> all_commands() {
  std::vector<Command> commands = workload_commands();
  commands.insert(commands.end(),
                  {inspect_command(), import_command(), scale_command(), explain_command(),
                   doctor_command(), demo_command(), example_command()});
  for (Command& command : commands) command.options.push_back(config_option());
  commands.push_back(completion_command());
  return commands;
}

int run(int argc, char** argv) {
  // A file size limit then makes a write fail, instead of killing the process.
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    const Exit status = parse_and_run(argc, argv);
    if (status == Exit::interrupted) {
      report_stop_as_json(static_cast<int>(status), signal_name(SIGINT), {});
    } else if (status != Exit::done) {
      report_error_as_json(static_cast<int>(status), last_error());
    }
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
      throw WriteError("standard output cannot be written");
    }
    return static_cast<int>(status);
  } catch (const UsageError& error) {
    return fail(Exit::bad_input, error);
  } catch (const InputError& error) {
    return fail(Exit::bad_input, error);
  } catch (const std::exception& error) {
    return fail(Exit::failure, error);
  }
}

}  // namespace pk::command
