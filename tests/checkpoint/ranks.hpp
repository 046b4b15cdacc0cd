#pragma once

#include <fstream>
#include <iostream>
#include <optional>
#include <string>

#include "support/devices.hpp"
#include "support/files.hpp"

namespace pk::test {

/// Tests that hold on any number of ranks. mpi_test.cpp runs them on several.
class AcrossRanks : public testing::Test {
 protected:
  // Only rank 0's standard output is shown.
  void TearDown() override {
    const testing::TestResult& result =
        *testing::UnitTest::GetInstance()->current_test_info()->result();
    for (int part = 0; !is_first && part < result.total_part_count(); ++part) {
      std::cerr << "rank " << ranks.rank() << ": " << result.GetTestPartResult(part) << '\n';
    }
    ranks.barrier();
  }

  /// In rank 0's folder.
  std::string shared(const std::string& name) const {
    const std::string own = is_first ? std::string(folder / name) : "";
    const std::vector<char> first = ranks.all_gather<char>(own);
    return {first.begin(), first.end()};
  }

  /// A line of /proc/self/io or /proc/self/status.
  static std::optional<Index> of_this_process(const std::string& file, const std::string& key) {
    std::ifstream lines("/proc/self/" + file);
    for (std::string line; std::getline(lines, line);) {
      if (line.starts_with(key + ':')) return std::stoll(line.substr(key.size() + 1));
    }
    return std::nullopt;
  }
  static std::optional<Index> bytes_read() { return of_this_process("io", "rchar"); }

  Group group = devices(2);
  Ranks ranks = group.ranks();
  bool is_first = ranks.rank() == 0;
  bool is_last = ranks.rank() == ranks.size() - 1;
  /// Each rank has its own.
  TemporaryFolder folder;
};

}  // namespace pk::test
