#include "command/scale/launcher.hpp"

#include <algorithm>
#include <cctype>
#include <string_view>
#include <utility>

#include <polykos/support/error.hpp>

namespace pk::command {
namespace {

constexpr std::string_view count_placeholder = "{}";

std::vector<std::string> split_words(const std::string& text) {
  std::vector<std::string> words;
  bool is_in_word = false;
  char quote = '\0';
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    if (quote == '\0' && std::isspace(static_cast<unsigned char>(letter)) != 0) {
      is_in_word = false;
      continue;
    }
    if (!std::exchange(is_in_word, true)) words.emplace_back();
    if (letter == quote) {
      quote = '\0';
    } else if (quote == '\0' && (letter == '\'' || letter == '"')) {
      quote = letter;
    } else {
      if (quote == '\0' && letter == '\\' && at + 1 < text.size()) ++at;
      words.back() += text[at];
    }
  }
  if (quote != '\0') throw UsageError("--launcher has a quote that is not closed");
  return words;
}

}  // namespace

Launcher::Launcher(std::string text) : text_(std::move(text)), words_(split_words(text_)) {
  const auto has_count = [](const std::string& word) {
    return word.find(count_placeholder) != word.npos;
  };
  if (std::ranges::none_of(words_, has_count)) {
    throw UsageError("--launcher needs {} for the number of ranks, as in 'mpirun -np {}'");
  }
}

std::vector<std::string> Launcher::words_for(int ranks) const {
  std::vector<std::string> words = words_;
  for (std::string& word : words) {
    for (auto at = word.find(count_placeholder); at != word.npos;
         at = word.find(count_placeholder, at)) {
      word.replace(at, count_placeholder.size(), std::to_string(ranks));
    }
  }
  return words;
}

}  // namespace pk::command
