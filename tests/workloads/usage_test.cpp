#include <sstream>

#include <polykos/io/version.hpp>
#include <polykos/support/text.hpp>

#include "workloads/program.hpp"

namespace pk::test {
namespace {

using testing::HasSubstr;

class Usage : public Command {
 protected:
  /// Expects status 2, and one line that ends so.
  static void expect_ending(const Words& arguments, const std::string& ending) {
    const Outcome outcome = run(arguments);
    EXPECT_EQ(outcome.status, 2) << outcome.err;
    EXPECT_EQ(outcome.out, "");
    EXPECT_EQ(outcome.err.find('\n') + 1, outcome.err.size()) << outcome.err;
    EXPECT_THAT(outcome.err, testing::EndsWith(ending + "\n"));
  }
  static void expect_suggestion(const Words& arguments, const std::string& name) {
    expect_ending(arguments, "; did you mean '" + name + "'?");
  }
};

/// The first word of each line of a section of the help.
Words listed_under(const std::string& heading, const std::string& help) {
  std::istringstream lines(help.substr(help.find(heading + "\n") + heading.size() + 1));
  Words names;
  for (std::string line; std::getline(lines, line) && !line.empty();) {
    if (line.find_first_not_of(' ') == 2) names.push_back(line.substr(2, line.find(' ', 2) - 2));
  }
  return names;
}

TEST_F(Usage, EachCommandsHelpHasAnExampleThatUsesItsOwnOptions) {
  const Outcome overview = run({"--help"});
  EXPECT_THAT(overview.out, HasSubstr("Example:\n  polykos demo"));
  const Words commands = listed_under("Subcommands:", overview.out);
  EXPECT_THAT(commands, testing::IsSupersetOf({"filter", "solve", "scale", "doctor"}));
  for (const std::string& command : commands) {
    const Outcome help = run({command, "--help"});
    EXPECT_EQ(help.status, 0);
    const std::size_t example = help.out.find("Example:\n  polykos " + command + " ");
    ASSERT_NE(example, std::string::npos) << help.out;
    const Words options = listed_under("Options:", help.out);
    std::istringstream words(help.out.substr(example));
    for (std::string word; words >> word && word != "--";) {
      if (!word.starts_with("--")) continue;
      EXPECT_THAT(options, testing::Contains(word)) << command;
    }
  }
}

TEST_F(Usage, TheVersionNamesKokkosCudaHdf5AndMpi) {
  const Outcome version = run({"--version"});
  EXPECT_EQ(version.status, 0);
  EXPECT_THAT(version.out,
              testing::MatchesRegex("Polykos [0-9.]+ \\(Kokkos [0-9.]+, (no CUDA|CUDA [0-9.]+)\\), "
                                    "HDF5 [0-9.]+, (no MPI|MPI [0-9.]+ \\(.+\\))\n"));
  EXPECT_THAT(version.out, HasSubstr("HDF5 " + io::hdf5_version() + ","));
}

TEST_F(Usage, AMistypedCommandGetsASuggestion) {
  expect_suggestion({"filtr", "x.h5"}, "filter");
  expect_suggestion({"Expalin", "--help"}, "explain");
  expect_suggestion({"help"}, "--help");
  expect_suggestion({"--verison"}, "--version");
  expect_suggestion({"scale", "--", "latice", "rule.txt"}, "lattice");
  expect_ending({"bake"}, "there is no command 'bake'; see 'polykos --help'");
  expect_ending({"--seed", "1", "filter"}, "name a command before '--seed'; see 'polykos --help'");
}

TEST_F(Usage, AMistypedOptionGetsASuggestion) {
  expect_suggestion({"filter", "x.h5", "--partcles", "8"}, "--particles");
  expect_suggestion({"filter", "--slice_sms=8", "x.h5"}, "--slice-sms");
  expect_suggestion({"heat", "x.h5", "--steps", "1", "-devices", "2"}, "--devices");
  expect_suggestion({"add", "--size", "8", "--out", "y.h5"}, "--output");
  // The option that it stands for is then missing, and that must not hide the cause.
  expect_suggestion({"lattice", "rule.txt", "--dimension", "3"}, "--dim");
  expect_suggestion({"scale", "--waek", "--", "add", "--size", "8"}, "--weak");
  expect_ending({"doctor", "--colour"}, "no option '--colour'; see 'polykos doctor --help'");
}

TEST_F(Usage, AMistypedChoiceGetsASuggestion) {
  const Words filter{"filter", dataset<double>("series.h5", {1, 2})};
  expect_suggestion(filter + Words{"--model", "locallevel"}, "local-level");
  expect_suggestion(filter + Words{"--transform", "log"}, "log-returns");
  expect_suggestion(filter + Words{"--param", "simga=1"}, "sigma");
  expect_suggestion(filter + Words{"--route", "stage"}, "staged");
  expect_suggestion(filter + Words{"--wait", "yeild"}, "yield");
  expect_suggestion(filter + Words{"--balance", "measure"}, "measured");
  expect_ending(filter + Words{"--model", "garch"}, "use sv or local-level");
  const Words lattice{"lattice", "rule.txt", "--dim", "2", "--integrand"};
  expect_suggestion(lattice + Words{"kiester"}, "keister");
  expect_suggestion(lattice + Words{"genz-gausian"}, "genz-gaussian");
  expect_suggestion(lattice + Words{"gausian"}, "gaussian");
  expect_suggestion({"solve", "a.mtx", "--method", "BiCGStab"}, "bicgstab");
}

TEST(Suggestion, TakesTheNameWithTheFewestEdits) {
  EXPECT_EQ(suggestion("cannels", {"kennels", "channels"}, ""), "did you mean 'channels'?");
  EXPECT_EQ(suggestion("kitten", {"sitting"}, "none"), "none");
}

TEST(Suggestion, GuessesNothingFromTooLittle) {
  for (const char* typed : {"", "--", "b", "de", "xyz"}) {
    EXPECT_EQ(suggestion(typed, {"a", "u", "--devices", "add"}, "none"), "none") << typed;
  }
}

TEST(Suggestion, UndoesAnySingleSlip) {
  const Words names{"filter", "lattice", "heat", "channels", "inspect", "import", "doctor"};
  const auto expect_found = [&](const std::string& typed, const std::string& name) {
    EXPECT_EQ(suggestion(typed, names, ""), "did you mean '" + name + "'?") << typed;
  };
  for (const std::string& name : names) {
    for (std::size_t at = 0; at < name.size(); ++at) {
      expect_found(std::string(name).erase(at, 1), name);
      expect_found(std::string(name).insert(at, 1, 'z'), name);
      expect_found(std::string(name).replace(at, 1, 1, 'z'), name);
      std::string swapped = name;
      if (at > 0) std::swap(swapped[at - 1], swapped[at]);
      expect_found(swapped, name);
    }
  }
}

}  // namespace
}  // namespace pk::test
