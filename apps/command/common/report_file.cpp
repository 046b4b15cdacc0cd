#include "command/common/report_file.hpp"

#include <fmt/format.h>

#include <polykos/io/location.hpp>
#include <polykos/io/output_file.hpp>
#include <polykos/support/error.hpp>

namespace pk::command {
namespace {

namespace fs = std::filesystem;
using io::is_same_file;

// A word may be FILE, FILE:/dataset, or --option=either.
bool leads_to(const std::string& word, const fs::path& file) {
  const auto names_it = [&](const std::string& text) {
    return !text.empty() && !text.starts_with(':') &&
           (is_same_file(text, file) || is_same_file(io::parse_location(text).file, file));
  };
  const std::size_t equals = word.find('=');
  return names_it(word) || (equals != std::string::npos && names_it(word.substr(equals + 1)));
}

}  // namespace

ReportFile::ReportFile(const Arguments& arguments, const std::string& option, io::FileKind kind,
                       const std::vector<std::string>& others) {
  if (!arguments.has(option)) return;
  const std::string path = arguments.text(option);
  if (path.empty()) throw UsageError(option + " needs a file name");
  for (const std::string& other : others) {
    if (leads_to(other, path)) {
      throw UsageError(
          fmt::format("{} {} is the same file as {}; choose another", option, path, other));
    }
  }
  io::require_replaceable(path, kind, option);
  file_.emplace(path);
}

void ReportFile::publish(std::string_view text) {
  if (!file_) return;
  file_->write(text);
  file_->commit();
}

}  // namespace pk::command
