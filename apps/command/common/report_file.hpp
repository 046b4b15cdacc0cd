#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <polykos/io/output_file.hpp>

#include "command/common/command.hpp"

namespace pk::command {

inline Option report_option() {
  return {"--report", "FILE.html", "Also write one page that opens offline"};
}

/// The text file that an option such as --report names, written whole or not at all.
class ReportFile {
 public:
  /// Make it before the work starts: it throws if the file cannot be written, if it holds another
  /// kind of data, or if one of `others` leads to it. Those are inputs, other outputs, or the words
  /// of a command, which may name either.
  ReportFile(const Arguments& arguments, const std::string& option, io::FileKind kind,
             const std::vector<std::string>& others);

  /// Whether the option was given.
  explicit operator bool() const { return file_.has_value(); }
  /// For a long text, in parts.
  void write(std::string_view text) { file_->write(text); }

  /// Adds `text`, and puts the file in place.
  void publish(std::string_view text);

 private:
  std::optional<io::TextWriter> file_;
};

}  // namespace pk::command
