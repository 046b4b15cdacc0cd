#pragma once

#include <chrono>
#include <functional>
#include <span>
#include <utility>

#include <polykos/device/ranks.hpp>

namespace pk::detail {

/// The talk between rank 0, which collects results, and ranks that each work at their own pace.
/// Any rank can halt them all. One thread at a time may use it, and nothing else may use the ranks
/// until `finish` returns. It sends nothing in one process.
class Funnel {
 public:
  /// Takes what another rank told or asked rank 0. Only a question's answer is sent back.
  using Handler = std::function<Index(Index subject, std::span<const std::byte> bytes)>;
  /// How long rank 0 may sleep between two looks for messages.
  static constexpr std::chrono::microseconds nap{200};

  Funnel(Ranks ranks, Handler handler) : ranks_(std::move(ranks)), handler_(std::move(handler)) {}

  /// These two are for ranks other than 0, whose messages arrive in order. So a rank that asks
  /// cannot run ahead of rank 0.
  void tell(Index subject, Ranks::Bytes bytes);
  Index ask(Index subject, Ranks::Bytes bytes = {});

  /// Takes the messages that are waiting, but no more than there are ranks. False if none was.
  bool poll();

  void halt();
  bool is_halted() const { return is_halted_; }

  /// For when this rank's own work has ended. Waits for the others', and halts them once
  /// `should_halt` says so.
  void finish(const std::function<bool()>& should_halt);

 private:
  // An idle rank may still halt the rest. So every rank gets exactly one `stop`, early or at the
  // end, and replies with its last word; that leaves no message behind for the ranks' next user.
  enum class Kind : Index { statement, question, answer, halt, stop, idle, last_word };
  struct Note {
    Kind kind;
    Index subject = 0;
  };

  void send(int to, const Note& note, Ranks::Bytes bytes = {});
  void send_to_others(const Note& note);
  Note take_from(int sender);
  Index await_answer();

  Ranks ranks_;
  Handler handler_;
  bool is_halted_ = false;
  bool has_heard_stop_ = false;
  int idle_ranks_ = 0;
  int silent_ranks_ = 0;
};

}  // namespace pk::detail
