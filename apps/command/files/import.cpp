#include <fmt/format.h>
#include <strings.h>

#include <algorithm>
#include <array>
#include <map>

#include <polykos/runtime/runtime.hpp>
#include <polykos/support/error.hpp>

#include "command/common/command.hpp"
#include "command/common/job.hpp"
#include "command/common/report.hpp"
#include "command/files/import_copier.hpp"
#include "command/files/read_options.hpp"

namespace pk::command {
namespace {

namespace fs = std::filesystem;

// Reading can take minutes, so the names are checked first.
void check_names(const std::vector<fs::path>& files, const fs::path& output) {
  std::map<fs::path, fs::path> by_stem;
  for (const fs::path& file : files) {
    const fs::path stem = file.stem();
    if (stem.empty() || stem == ".") {
      throw UsageError(fmt::format("'{}' gives its data no name; name a file", file.native()));
    }
    if (const fs::path& first = by_stem.emplace(stem, file).first->second; first != file) {
      throw UsageError(fmt::format("{} and {} would both be named {}; rename one", first.native(),
                                   file.native(), stem.native()));
    }
  }
  // In `import --output *.mtx`, the first matrix would be lost.
  constexpr std::array others{".mtx", ".mm", ".csv", ".tsv", ".txt", ".dat", ".mat", ".nc"};
  if (std::ranges::any_of(others, [&](const char* ending) {
        return strcasecmp(output.extension().c_str(), ending) == 0;
      })) {
    throw UsageError(
        fmt::format("the output {} would be an HDF5 file; end its name in .h5", output.native()));
  }
}

Exit run_import(const Arguments& arguments) {
  const io::ReadOptions options = read_options(arguments);
  std::vector<io::Location> inputs;
  std::vector<fs::path> files;
  for (const std::string& text : arguments.all("FILE")) {
    files.push_back(inputs.emplace_back(io::parse_location(text)).file);
  }
  if (inputs.empty()) throw UsageError("name at least one file; see 'polykos import --help'");
  const std::string output = checked_output_path(arguments, files);
  check_names(files, output);

  io::Writer writer(output, io::Writer::Mode::replace);
  Copier copier(writer, options);
  for (const io::Location& input : inputs) copier.copy(input);
  writer.set_attribute("version", version_text());
  writer.commit();

  Report report{{"output", output}};
  report.add(copier.report());
  report.print(arguments.has("--json"));
  return Exit::done;
}

}  // namespace

Command import_command() {
  return {
      "import", "Convert tables, matrices and HDF5 data to one plain HDF5 file",
      "polykos import prices.csv lund_a.mtx --output inputs.h5",
      with_table_options(
          {{"FILE", "FILE[:NAME]", "Each becomes a group named after its stem", Option::repeated},
           {"--output", "FILE.h5", "Write them here, whole or not at all", Option::required},
           json_option()}),
      run_import};
}

}  // namespace pk::command
