#pragma once

#include <string>
#include <vector>

namespace pk::command {

/// The words that start ranks, such as `mpirun -np {}`. No shell ever sees them.
class Launcher {
 public:
  /// Splits at blanks, except within quotes or after a backslash. Throws UsageError for an open
  /// quote, and if no word holds `{}`.
  explicit Launcher(std::string text);

  const std::string& text() const { return text_; }
  std::vector<std::string> words_for(int ranks) const;

 private:
  std::string text_;
  std::vector<std::string> words_;
};

}  // namespace pk::command
