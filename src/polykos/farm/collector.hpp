#pragma once

#include <chrono>
#include <functional>
#include <span>
#include <utility>

#include <polykos/comm/ranks.hpp>

namespace pk {

/// The messages between rank 0, which collects results, and ranks that each work at their own pace.
/// Every rank makes one and ends with `finish`; until that returns, nothing else may use the ranks.
/// One thread at a time may use it. It sends nothing in one process.
class Collector {
 public:
  /// Takes what rank 0 is told or asked, within one of that rank's calls. Only a question's answer
  /// is sent back. If it throws, so does that call, and the collector cannot be finished.
  using Handler = std::function<Index(Index subject, std::span<const std::byte> bytes)>;
  /// How long rank 0 may sleep between two looks for messages.
  static constexpr std::chrono::microseconds poll_interval{200};
  /// The earlier name of `poll_interval`.
  static constexpr std::chrono::microseconds nap = poll_interval;

  /// Only rank 0's handler is ever called.
  Collector(Ranks ranks, Handler handler)
      : ranks_(std::move(ranks)), handler_(std::move(handler)) {}

  /// Gives the bytes to rank 0's handler, in each rank's order.
  void tell(Index subject, Ranks::Bytes bytes);
  /// The same, and waits for the answer, so a rank that asks cannot run ahead of rank 0.
  Index ask(Index subject, Ranks::Bytes bytes = {});

  /// Takes the messages that are waiting, but no more than there are ranks. False if none was.
  bool poll();

  /// Asks all ranks to stop early. Rank 0 passes it on, and each sees it after a `poll` or `ask`.
  void halt();
  /// Whether this rank has asked for that, or heard of it.
  bool is_halted() const { return is_halted_; }

  /// The last call, for when this rank's own work has ended. Waits for the others', and halts them
  /// once `should_halt` says so.
  void finish(const std::function<bool()>& should_halt = {});

 private:
  // An idle rank may still halt the rest. So every rank gets exactly one `stop`, early or at the
  // end, and replies with an acknowledgement; that leaves no message behind for the ranks' next
  // user.
  enum class Kind : Index { statement, question, answer, halt, stop, idle, acknowledgement };
  struct Envelope {
    Kind kind;
    Index subject = 0;
  };

  void send(int to, const Envelope& envelope, Ranks::Bytes bytes = {});
  void send_to_others(const Envelope& envelope);
  Envelope take_from(int sender);
  Index await_answer();

  Ranks ranks_;
  Handler handler_;
  bool is_halted_ = false;
  bool has_heard_stop_ = false;
  int idle_ranks_ = 0;
  int acknowledged_ranks_ = 0;
};

/// The earlier name of `Collector`.
using Funnel = Collector;

}  // namespace pk
