// Runs a team's lanes as fibres on one thread, so that the host executes the code that a GPU does.
#include <array>
#include <boost/context/fiber.hpp>
#include <boost/context/pooled_fixedsize_stack.hpp>
#include <cstring>
#include <exception>
#include <memory>
#include <stdexcept>
#include <utility>
#include <vector>

#include <polykos/backend/detail/atomics.hpp>

namespace pk::detail::lanes::fibres {
namespace {

namespace context = boost::context;
constexpr int warp_size = 32;

/// Where lanes meet. As on a GPU, nobody waits for a lane that has returned.
struct Gate {
  int expected = 0;
  int waiting = 0;
  unsigned openings = 0;
  unsigned votes = 0;
  unsigned outcome = 0;

  void open_if_full() {
    if (waiting == 0 || waiting < expected) return;
    waiting = 0;
    outcome = std::exchange(votes, 0);
    ++openings;
  }
};

struct Lane {
  /// The scheduler, while the lane runs.
  context::fiber other;
  const Gate* gate = nullptr;
  unsigned opening = 0;
  /// A lane may be one shuffle ahead of its readers.
  std::array<std::vector<std::byte>, 2> offered;
};

struct RunningTeam {
  std::vector<Lane> lanes;
  Gate all;
  std::vector<Gate> warps;
  int current = 0;

  Gate& warp() { return warps[current / warp_size]; }

  unsigned meet(Gate& gate, unsigned vote) {
    Lane& lane = lanes[current];
    lane.gate = &gate;
    lane.opening = gate.openings;
    gate.votes |= vote;
    ++gate.waiting;
    gate.open_if_full();
    if (gate.openings == lane.opening) lane.other = std::move(lane.other).resume();
    return gate.outcome;
  }

  void leave() {
    for (Gate* gate : {&all, &warp()}) {
      --gate->expected;
      gate->open_if_full();
    }
  }
};

thread_local RunningTeam running;
alignas(64) thread_local std::array<std::byte, fibres_memory_bytes> shared_bytes;

}  // namespace

void run(int count, const std::function<void(int)>& lane) {
  thread_local context::pooled_fixedsize_stack stacks(std::size_t{256} << 10);
  thread_local bool runs_backwards = false;
  // Both orders, so that a missing barrier shows.
  runs_backwards = !runs_backwards;
  running.lanes.resize(count);
  running.all = {count};
  running.warps.assign(count / warp_size, {warp_size});
  shared_bytes.fill(std::byte{0xA5});
  std::exception_ptr failure;
  std::vector<context::fiber> fibres(count);
  for (int number = 0; number < count; ++number) {
    running.lanes[number].gate = nullptr;
    fibres[number] = {std::allocator_arg, stacks, [&, number](context::fiber&& scheduler) {
                        running.lanes[number].other = std::move(scheduler);
                        try {
                          lane(number);
                        } catch (const std::exception&) {
                          failure = std::current_exception();
                        }
                        running.leave();
                        return std::move(running.lanes[number].other);
                      }};
  }
  while (running.all.expected > 0) {
    bool has_moved = false;
    for (int turn = 0; turn < count; ++turn) {
      running.current = runs_backwards ? count - 1 - turn : turn;
      const Lane& next = running.lanes[running.current];
      context::fiber& fibre = fibres[running.current];
      if (!fibre || (next.gate != nullptr && next.gate->openings == next.opening)) continue;
      fibre = std::move(fibre).resume();
      has_moved = true;
    }
    if (!has_moved) throw std::logic_error("the lanes of a team wait at different barriers");
  }
  if (failure) std::rethrow_exception(failure);
}

bool any(bool holds) { return running.meet(running.all, holds ? 1 : 0) != 0; }

unsigned ballot(bool holds) {
  return running.meet(running.warp(), (holds ? 1U : 0U) << running.current % warp_size);
}

void shuffle(void* value, std::size_t bytes, int source) {
  const int own = running.current;
  const unsigned side = running.warp().openings % 2;
  const auto* first = static_cast<const std::byte*>(value);
  running.lanes[own].offered[side].assign(first, first + bytes);
  running.meet(running.warp(), 0);
  const Lane& giver = running.lanes[own / warp_size * warp_size + (source & (warp_size - 1))];
  if (giver.offered[side].size() != bytes) throw std::logic_error("a lane missed a shuffle");
  std::memcpy(value, giver.offered[side].data(), bytes);
}

void* memory() { return shared_bytes.data(); }

}  // namespace pk::detail::lanes::fibres
