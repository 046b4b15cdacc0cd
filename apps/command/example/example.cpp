#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <fstream>
#include <iterator>

#include <polykos/io/output_file.hpp>
#include <polykos/io/reader.hpp>
#include <polykos/io/writer.hpp>
#include <polykos/support/error.hpp>
#include <polykos/support/text.hpp>

#include "command/common/command.hpp"
#include "command/common/report.hpp"
#include "command/example/examples.hpp"

namespace pk::command {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> example_names() {
  std::vector<std::string> names;
  for (const Example& example : examples()) names.push_back(example.name);
  return names;
}

Example example_named(const std::string& name) {
  for (const Example& example : examples()) {
    if (example.name == name) return example;
  }
  const std::vector<std::string> names = example_names();
  throw UsageError(
      fmt::format("there is no example '{}'; {}", name,
                  suggestion(name, names, fmt::format("name one of {}", fmt::join(names, ", ")))));
}

bool holds(const fs::path& path, const std::string& text) {
  std::ifstream file(path, std::ios::binary);
  return std::equal(text.begin(), text.end(), std::istreambuf_iterator<char>(file), {});
}

bool holds(const fs::path& path, const ExampleDataset& dataset) {
  try {
    const io::Reader reader(path.native() + ":" + dataset.name);
    return std::ranges::equal(reader.shape(), dataset.shape) &&
           reader.read_all<double>() == dataset.values;
  } catch (const InputError&) {
    return false;
  }
}

void store(const fs::path& path, const std::string& text) {
  io::TextWriter writer(path);
  writer.write(text);
  writer.commit();
}

void store(const fs::path& path, const ExampleDataset& dataset) {
  io::Writer writer(path, io::Writer::Mode::replace);
  writer.create<double>(dataset.name, dataset.shape);
  writer.write_rows<double>(dataset.name, 0, dataset.values);
  writer.commit();
}

/// Throws if something else has its name.
bool is_written(const ExampleFile& file) {
  std::error_code ignored;
  if (!fs::exists(fs::symlink_status(file.path, ignored))) return false;
  if (fs::is_regular_file(file.path, ignored) &&
      std::visit([&](const auto& content) { return holds(file.path, content); }, file.content)) {
    return true;
  }
  throw UsageError(
      fmt::format("{} exists and is not this example; move it, or use another folder", file.path));
}

void write_example_file(const ExampleFile& file) {
  const fs::path folder = fs::path(file.path).parent_path();
  std::error_code failure;
  if (!folder.empty()) fs::create_directories(folder, failure);
  if (failure) {
    throw WriteError(
        fmt::format("cannot make the folder {}: {}", folder.native(), failure.message()));
  }
  std::visit([&](const auto& content) { store(file.path, content); }, file.content);
}

Exit run_example(const Arguments& arguments) {
  if (!arguments.has("NAME")) {
    throw UsageError(fmt::format("name an example: {}", fmt::join(example_names(), ", ")));
  }
  const Example example = example_named(arguments.text("NAME"));
  std::vector<ExampleFile> files = example.files();
  std::vector<std::string> paths;
  std::ranges::transform(files, std::back_inserter(paths), &ExampleFile::path);
  // Every name is checked before any file is written.
  std::erase_if(files, is_written);
  for (const ExampleFile& file : files) write_example_file(file);
  Report{{"files", paths}, {"next", example.next}}.print(arguments.has("--json"));
  return Exit::done;
}

}  // namespace

Command example_command() {
  return {"example",
          "Write an input for a workload, or a CMake project to start from, in this folder",
          "polykos example heat",
          {{"NAME", fmt::format("{}", fmt::join(example_names(), "|")), "Which example"},
           json_option()},
          run_example};
}

}  // namespace pk::command
