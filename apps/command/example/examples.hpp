#pragma once

#include <functional>
#include <string>
#include <variant>
#include <vector>

#include <polykos/support/index.hpp>

namespace pk::command {

/// The one dataset of an HDF5 file.
struct ExampleDataset {
  std::string name;
  std::vector<Index> shape;
  std::vector<double> values;
};

struct ExampleFile {
  std::string path;
  std::variant<std::string, ExampleDataset> content;
};

struct Example {
  std::string name;
  /// The same at every call.
  std::function<std::vector<ExampleFile>()> files;
  /// A shell command that uses them, in their folder.
  std::string next;
};

/// One for each workload, and a CMake project.
std::vector<Example> examples();

}  // namespace pk::command
