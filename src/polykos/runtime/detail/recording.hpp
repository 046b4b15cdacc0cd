#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <polykos/runtime/detail/operation.hpp>

namespace pk::detail {

/// A functor's bytes, with its views blanked. A word that differs between two copies of the same
/// functor, such as a pointer to its own heap memory, says nothing about its value and is empty.
using CapturedWords = std::vector<std::optional<std::uint64_t>>;

/// What one library call was asked to do, so that two runs of a step can be compared.
struct Call {
  struct Argument {
    std::uint64_t resource = 0;
    std::string name;
  };
  std::string label;
  std::vector<Argument> arguments{};
  CapturedWords words{};
};

/// One run of a step's body, held instead of issued.
struct Recording {
  std::vector<Operation> operations;
  std::vector<Call> calls;
  /// Scalars numbered from here on are the step's own temporaries.
  std::uint64_t first_temporary = 0;
};

/// Set while the body of `repeat` runs.
struct StepContext {
  Recording recording;
  /// `repeat_until` only: a flag on each device that turns the step's kernels off.
  std::vector<Region> stop_flags;
  /// `repeat_until` only: queues the kernel that sets those flags if this scalar is true.
  std::function<void(std::uint64_t condition)> stop_if;
};

}  // namespace pk::detail
