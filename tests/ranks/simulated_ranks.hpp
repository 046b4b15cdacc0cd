#pragma once

#include <deque>
#include <functional>

#include <polykos/comm/ranks.hpp>

// Thousands of ranks in one process, behind the library's own communicator. Each is a thread, and
// one runs at a time. A send waits for its receive, as a long MPI message does, so what could
// deadlock under MPI fails here.
namespace pk::test {

/// All that one rank has received, in order.
struct Reception {
  int rank = 0;
  std::deque<Ranks::Bytes> messages{};
};

struct SimulatedNetwork {
  enum class Fate { delivered, garbled, refused, lost };

  bool claims_gpu_memory = false;
  /// Of each message. By default all are delivered.
  std::function<Fate(int from, std::size_t bytes)> fate{};
  /// If not null, it gets what its rank receives.
  Reception* reception = nullptr;
};

using RankProgram = std::function<void(const Ranks&)>;

/// Runs the program on so many ranks, and throws what the first of them to fail threw.
void run_simulated(int ranks, const RankProgram& program, const SimulatedNetwork& network = {});

/// Runs one rank again, alone, with the caches to itself as on a machine of its own.
void replay_rank(int ranks, const RankProgram& program, Reception reception);

struct Cost {
  Index messages = 0;
  Index bytes = 0;
  /// The longest chain of messages that ends here, each sent after the one before it arrived.
  Index rounds = 0;
};

/// What the calling rank sends during `work`, on any duplicate. All ranks call it together.
Cost cost_of(const std::function<void()>& work);
/// The same, but nothing is delivered and so no rank waits. Each then has its memory to itself.
Cost cost_of_undelivered(const std::function<void()>& work);

}  // namespace pk::test
