#include "command/scale/subject.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include <polykos/filter/result.hpp>
#include <polykos/io/reader.hpp>
#include <polykos/lattice/result.hpp>
#include <polykos/support/error.hpp>
#include <polykos/support/text.hpp>

#include "command/files/read_options.hpp"
#include "command/scale/inputs.hpp"

namespace pk::command {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view placeholder = "{devices}";
constexpr const char* this_program = "/proc/self/exe";

std::optional<Command> find_workload(const std::string& name) {
  for (const Command& command : workload_commands()) {
    if (command.name == name) return command;
  }
  return {};
}

bool is_this_program(const std::string& word) {
  std::error_code ignored;
  return word == "polykos" || fs::equivalent(word, this_program, ignored);
}

// So that an option's value is always a word of its own.
std::vector<std::string> split_at_equals(const std::vector<std::string>& words) {
  std::vector<std::string> split;
  for (const std::string& word : words) {
    const std::size_t equals = word.starts_with("--") ? word.find('=') : std::string::npos;
    split.push_back(word.substr(0, equals));
    if (equals != std::string::npos) split.push_back(word.substr(equals + 1));
  }
  return split;
}

std::string shell_word(const std::string& word) {
  const bool is_plain = !word.empty() && word.find_first_of(" \t\n\"'\\$`<>|&;()*?#") == word.npos;
  std::string escaped;
  for (const char letter : word) escaped += letter == '\'' ? "'\\''" : std::string(1, letter);
  return is_plain ? word : "'" + escaped + "'";
}

}  // namespace

Subject::Subject(std::vector<std::string> words) : words_(std::move(words)) {
  if (words_.empty()) {
    throw UsageError("name a workload or a program after --; see 'polykos scale --help'");
  }
  if (words_.size() > 1 && is_this_program(words_[0]) && find_workload(words_[1])) {
    words_.erase(words_.begin());
  }
  workload_ = find_workload(words_[0]);
  if (!workload_) return;
  words_ = split_at_equals(words_);
  const auto refuse = [&](const char* option, const char* advice) {
    if (std::ranges::count(words_, option) == 0) return;
    throw UsageError(fmt::format("under scale, the workload takes no {}; {}", option, advice));
  };
  refuse("--devices", "give the counts before --");
  refuse("--trace", "scale traces it, and --report shows the timeline");
  refuse("--checkpoint", "every run has to start afresh");
  refuse("--config", "give its options as words, so that scale can see them");
  refuse("--sweep", "its sizes depend on the free memory");
  refuse("--help", "ask the workload itself");
  refuse("-", "standard input can be read only once, so name a file");
}

bool Subject::has_placeholder() const {
  return std::ranges::any_of(
      words_, [](const std::string& word) { return word.find(placeholder) != word.npos; });
}

std::vector<std::size_t> Subject::positions_of(const std::string& option) const {
  std::vector<std::size_t> positions;
  for (std::size_t word = 1; workload_ && word < words_.size(); ++word) {
    std::string owner;
    if (words_[word].starts_with("--")) {
      const auto known = std::ranges::find(workload_->options, words_[word], &Option::name);
      if (known == workload_->options.end() || known->value_name.empty()) continue;
      owner = words_[word++];
    }
    if (owner == option && word < words_.size()) positions.push_back(word);
  }
  return positions;
}

std::string Subject::value_of(const std::string& option) const {
  const std::vector<std::size_t> positions = positions_of(option);
  return positions.empty() ? "" : words_[positions.back()];
}

std::string Subject::text() const {
  std::vector<std::string> words(words_.size());
  std::ranges::transform(words_, words.begin(), shell_word);
  return fmt::format("{}{}", workload_ ? "polykos " : "", fmt::join(words, " "));
}

std::string Subject::suggestion() const {
  std::vector<std::string> names;
  for (const Command& command : workload_commands()) names.push_back(command.name);
  return workload_ ? "" : pk::suggestion(words_[0], names, "");
}

std::vector<std::string> Subject::command_for(int devices) const {
  std::vector<std::string> words = words_;
  for (std::string& word : words) {
    for (auto at = word.find(placeholder); at != word.npos; at = word.find(placeholder, at)) {
      word.replace(at, placeholder.size(), std::to_string(devices));
    }
  }
  if (!workload_) return words;
  words.insert(words.begin() + 1, {"--json", "--progress-every=0"});
  words.insert(words.begin(), fs::read_symlink(this_program));
  return words;
}

void Subject::multiply(const std::string& option, Index otherwise, int factor) {
  if (positions_of(option).empty()) {
    words_.insert(words_.end(), {option, std::to_string(otherwise)});
  }
  std::string& value = words_[positions_of(option).back()];
  value = std::to_string(parse_integer(option, value, 0, Index{1} << 56) * factor);
}

Subject Subject::grown(int factor, const fs::path& folder) const {
  Subject grown = *this;
  if (factor == 1) return grown;
  const std::string& name = words_[0];
  const std::vector<std::size_t> inputs = positions_of("");
  if (name == "filter") {
    grown.multiply("--particles", filter::Options{}.particles, factor);
  } else if (name == "lattice") {
    if (value_of("--shifts") == "0" && value_of("--points").empty()) {
      throw UsageError("with --shifts 0, only the points can grow; give --points");
    }
    // By default the points are already the most that the rule is good for.
    grown.multiply(value_of("--points").empty() ? "--shifts" : "--points",
                   lattice::Options{}.shifts, factor);
  } else if (inputs.empty()) {
    grown.multiply("--size", 0, factor);
  } else if (name == "solve") {
    std::vector<std::string> matrices(inputs.size());
    std::ranges::transform(inputs, matrices.begin(), [&](std::size_t at) { return words_[at]; });
    grown.words_.push_back(copy_matrices(matrices, factor - 1, folder / "copies.h5"));
  } else if (value_of("--time-axis") == "0") {
    throw UsageError(
        "scale repeats only rows as channels; transpose the input, or put {devices} in its name");
  } else {
    const auto options = read_options([&](const std::string& flag) { return value_of(flag); });
    std::vector<std::size_t> repeated = inputs;
    for (const std::size_t at : positions_of("--taps")) {
      if (!io::Reader(words_[at], options).is_series()) repeated.push_back(at);
    }
    for (const std::size_t at : repeated) {
      grown.words_[at] = stack_dataset(words_[at], options, factor, name == "channels" ? 2 : 1,
                                       folder / fmt::format("input-{}.h5", at));
    }
  }
  return grown;
}

}  // namespace pk::command
