#include "workloads/program.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <string_view>

namespace pk::test {
namespace {

namespace fs = std::filesystem;

// With OpenMP, Kokkos gives advice on binding threads at every start. Tests read standard error.
[[maybe_unused]] const int quiet_kokkos = setenv("KOKKOS_DISABLE_WARNINGS", "1", 0);
// On a slow machine, any run may last long enough for a line of progress.
[[maybe_unused]] const int quiet_progress = setenv("POLYKOS_PROGRESS_EVERY", "0", 1);

}  // namespace

std::string without_missing_links(std::string errors, const Words& arguments) {
  if (std::ranges::count(arguments, "--route") > 0) return errors;
  constexpr std::string_view warning = " have no peer access, so bytes go through";
  for (auto at = errors.find(warning); at != std::string::npos; at = errors.find(warning)) {
    const std::size_t line = errors.rfind('\n', at) + 1;
    errors.erase(line, errors.find('\n', at) + 1 - line);
  }
  return errors;
}

Outcome run_program(const std::string& name, const Words& arguments, const Words& environment) {
  const TemporaryFolder captured;
  const std::string program = built_program(name);
  Words words = Words{"env", "-u", "POLYKOS_DEVICES"} + environment + Words{program} + arguments;
  std::vector<char*> argv(words.size() + 1);
  std::ranges::transform(words, argv.begin(), [](std::string& word) { return word.data(); });
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, 1, (captured / "out").c_str(), O_WRONLY | O_CREAT, 0600);
  posix_spawn_file_actions_addopen(&files, 2, (captured / "err").c_str(), O_WRONLY | O_CREAT, 0600);
  pid_t child = 0;
  const int error = posix_spawnp(&child, "env", &files, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&files);
  if (error != 0) throw std::system_error(error, std::generic_category(), program);
  int status = 0;
  rusage usage{};
  wait4(child, &status, 0, &usage);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
          contents(captured / "out"), without_missing_links(contents(captured / "err"), arguments),
          usage.ru_maxrss};
}

bool Command::has_gpu() { return run({"--version"}).out.find("no CUDA") == std::string::npos; }

nlohmann::json Command::json_of(const Words& arguments) {
  const Outcome outcome = run(arguments + Words{"--json"});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.err, testing::MatchesRegex("(polykos: note: resumed from [^\n]*\n)?"));
  return nlohmann::json::parse(outcome.out);
}

nlohmann::json Command::json_with_warning(const Words& arguments, const Words& phrases) {
  const Outcome outcome = run(arguments + Words{"--json"});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.err, testing::StartsWith("polykos: warning: "));
  EXPECT_EQ(std::ranges::count(outcome.err, '\n'), 1) << outcome.err;
  for (const std::string& phrase : phrases) EXPECT_THAT(outcome.err, testing::HasSubstr(phrase));
  return nlohmann::json::parse(outcome.out);
}

void Command::expect_refusal(const Words& arguments, int status, const Words& phrases) const {
  const auto count_files = [&] {
    return std::distance(fs::directory_iterator(folder_.path()), {});
  };
  const auto files = count_files();
  const bool names_output = std::ranges::count(arguments, "--output") > 0;
  const Outcome outcome =
      run(arguments + (names_output ? Words{} : Words{"--output", path("no.h5")}));
  EXPECT_EQ(outcome.status, status) << outcome.err;
  if (std::ranges::count(arguments, "--json") > 0) {
    EXPECT_EQ(nlohmann::json::parse(outcome.out)["exit_status"], status);
  } else {
    EXPECT_EQ(outcome.out, "");
  }
  EXPECT_EQ(std::ranges::count(outcome.err, '\n'), 1) << outcome.err;
  for (const std::string& phrase : phrases) EXPECT_THAT(outcome.err, testing::HasSubstr(phrase));
  EXPECT_EQ(count_files(), files);
}

void Command::expect_one_digest(const Words& arguments) {
  std::vector<Words> splits{{"--devices", "2", "--route", "zero-copy"},
                            {"--devices", "3", "--balance", "5,0,2", "--schedule-seed", "9"},
                            {"--devices", "4", "--balance", "measured"},
                            {"--devices", "8", "--route", "staged"}};
  if (has_gpu()) splits.push_back({"--slice-sms", "8,16", "--balance", "measured"});
  const nlohmann::json alone = json_of(arguments + Words{"--devices", "1"});
  for (const Words& split : splits) {
    const nlohmann::json spread = json_of(arguments + split);
    EXPECT_GT(spread["devices"], 1);
    EXPECT_EQ(spread["digest"], alone["digest"]) << testing::PrintToString(split);
  }
}

std::string Command::text_file(const std::string& name, const std::string& text) const {
  std::ofstream(path(name), std::ios::binary) << text;
  return path(name);
}

}  // namespace pk::test
