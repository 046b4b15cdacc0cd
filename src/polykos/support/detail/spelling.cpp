#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include <polykos/support/text.hpp>

namespace pk {
namespace {

/// A name without what people misremember: its leading dashes, its case, and `_` against `-`.
std::string plain_spelling(std::string_view name) {
  std::string plain(name.substr(std::min(name.find_first_not_of('-'), name.size())));
  for (char& letter : plain) {
    if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
    if (letter == '_') letter = '-';
  }
  return plain;
}

/// How many letters must be added, dropped, replaced or swapped with a neighbour to turn a into b.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector edits(a.size() + 1, std::vector<std::size_t>(b.size() + 1));
  for (std::size_t i = 0; i <= a.size(); ++i) {
    for (std::size_t j = 0; j <= b.size(); ++j) {
      if (i == 0 || j == 0) {
        edits[i][j] = i + j;
        continue;
      }
      edits[i][j] = std::min({edits[i - 1][j] + 1, edits[i][j - 1] + 1,
                              edits[i - 1][j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        edits[i][j] = std::min(edits[i][j], edits[i - 2][j - 2] + 1);
      }
    }
  }
  return edits[a.size()][b.size()];
}

}  // namespace

std::string suggestion(std::string_view unknown, const std::vector<std::string>& known,
                       const std::string& otherwise) {
  const std::string typed = plain_spelling(unknown);
  std::string advice = otherwise;
  std::size_t least = std::string::npos;
  for (const std::string& name : known) {
    const std::string meant = plain_spelling(name);
    const std::size_t shorter = std::min(typed.size(), meant.size());
    const std::size_t edits = edit_distance(typed, meant);
    const bool is_slip = edits < shorter && edits <= std::max<std::size_t>(meant.size() / 3, 1);
    const bool shares_start =
        shorter >= 3 && (meant.starts_with(typed) || typed.starts_with(meant));
    if ((is_slip || shares_start) && edits < least) {
      least = edits;
      advice = "did you mean '" + name + "'?";
    }
  }
  return advice;
}

}  // namespace pk
