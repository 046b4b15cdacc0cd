#pragma once

#include <cstdint>
#include <span>

#include <polykos/comm/ranks.hpp>
#include <polykos/solve/problem.hpp>

// How a solution travels to rank 0. What is unpacked points into the message.
namespace pk::solve::detail {

Ranks::Bytes pack_solution(const Solution& solution);
Solution unpack_solution(std::span<const std::byte> bytes);

/// All that rank 0 needs of a solution that its own rank writes.
struct SolutionSummary {
  /// Without x.
  Solution solution;
  Index rows = 0;
  std::uint64_t digest = 0;
};

Ranks::Bytes pack_summary(const Solution& solution, std::uint64_t digest);
SolutionSummary unpack_summary(std::span<const std::byte> bytes);

}  // namespace pk::solve::detail
