#pragma once

#include <string>
#include <utility>
#include <vector>

#include <polykos/io/checkpoint.hpp>

#include "checkpoint/bytes.hpp"
#include "support/expect_error.hpp"
#include "support/files.hpp"

namespace pk::test {

/// Tests of the library's checkpoints, each in a folder of its own.
class Checkpoints : public testing::Test {
 protected:
  io::CheckpointOptions resuming(io::CheckpointOptions options = {}) {
    options.resume = true;
    options.warn = [this](const std::string& message) { warnings += message + '\n'; };
    return options;
  }

  /// Resumes, then saves these steps of a run whose state is 100 times the step.
  void save_steps(const std::vector<Index>& steps) {
    io::Checkpoint checkpoint(path, resuming());
    Index state = 0;
    checkpoint.expect("model", "hundreds");
    checkpoint.add("state", state);
    const Index first = checkpoint.restore();
    EXPECT_EQ(state, 100 * first);
    restored_step = first;
    for (const Index step : steps) {
      state = 100 * step;
      checkpoint.save_and_wait(step);
    }
  }

  /// The step at which that run resumes. Only its own warnings are kept.
  Index resumed_step() {
    warnings.clear();
    save_steps({});
    return restored_step;
  }

  TemporaryFolder folder;
  std::string path = folder / "run.h5";
  std::string warnings;
  Index restored_step = 0;
};

}  // namespace pk::test
