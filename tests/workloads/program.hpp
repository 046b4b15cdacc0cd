#pragma once

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include <polykos/io/reader.hpp>
#include <polykos/io/writer.hpp>

#include "support/files.hpp"

#define REQUIRE_DATA(variable, relative)                                        \
  const std::string variable = pk::test::reference_data(relative).value_or(""); \
  if ((variable).empty()) GTEST_SKIP() << "the reference data have no " << (relative)

namespace pk::test {

using Words = std::vector<std::string>;

inline Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

struct Outcome {
  int status = 0;
  std::string out;
  std::string err;
  /// The largest resident size of the program, or of any process that it waited for.
  long peak_kib = 0;
};

/// Drops the warnings that GPUs have no peer access, which are about the machine, unless the
/// arguments name a route.
std::string without_missing_links(std::string errors, const Words& arguments);

/// Runs a program that was built beside this one, with these NAME=VALUE added to the environment.
Outcome run_program(const std::string& name, const Words& arguments, const Words& environment = {});

/// Tests of the command, each in a folder of its own.
class Command : public testing::Test {
 protected:
  static bool has_gpu();
  static Outcome run(const Words& arguments) { return run_program("polykos", arguments); }
  /// Expects success and silence on standard error but for where it resumed.
  static nlohmann::json json_of(const Words& arguments);
  /// Expects success, and one warning with these phrases.
  static nlohmann::json json_with_warning(const Words& arguments, const Words& phrases);
  /// Expects the status, one line with these phrases, and no new file.
  void expect_refusal(const Words& arguments, int status, const Words& phrases) const;
  /// Expects one digest over several device counts, routes and balances.
  static void expect_one_digest(const Words& arguments);

  std::string path(const std::string& name) const { return folder_ / name; }
  std::string text_file(const std::string& name, const std::string& text) const;

  template <class T>
  std::string dataset(const std::string& file, const std::vector<T>& values,
                      std::vector<Index> shape = {}) const {
    if (shape.empty()) shape = {std::ssize(values)};
    io::Writer writer(path(file), io::Writer::Mode::replace);
    writer.create<T>("/x", shape);
    writer.write_rows<T>("/x", 0, values);
    writer.commit();
    return path(file);
  }

  template <class T = double>
  std::vector<T> stored(const std::string& location) const {
    return io::Reader(path(location)).read_all<T>();
  }

 private:
  TemporaryFolder folder_;
};

}  // namespace pk::test
