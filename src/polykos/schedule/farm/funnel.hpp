#pragma once

#include <chrono>
#include <cstring>
#include <functional>
#include <optional>
#include <span>
#include <thread>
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
  void tell(Index subject, Ranks::Bytes bytes) {
    send(0, {Kind::statement, subject}, std::move(bytes));
  }
  Index ask(Index subject, Ranks::Bytes bytes = {}) {
    send(0, {Kind::question, subject}, std::move(bytes));
    return await_answer();
  }

  /// Takes the messages that are waiting, but no more than there are ranks. False if none was.
  bool poll() {
    for (int taken = 0; taken < ranks_.size(); ++taken) {
      const std::optional<int> sender = ranks_.next_sender();
      if (!sender) return taken > 0;
      take_from(*sender);
    }
    return true;
  }

  void halt() {
    if (std::exchange(is_halted_, true)) return;
    if (ranks_.rank() != 0) return send(0, {Kind::halt});
    send_to_others({Kind::stop});
  }
  bool is_halted() const { return is_halted_; }

  /// For when this rank's own work has ended. Waits for the others', and halts them once
  /// `should_halt` says so.
  void finish(const std::function<bool()>& should_halt) {
    const auto poll_until = [&](const auto& is_done) {
      while (!is_done()) {
        if (should_halt()) halt();
        if (!poll()) std::this_thread::sleep_for(nap);
      }
    };
    if (ranks_.rank() == 0) {
      poll_until([&] { return idle_ranks_ == ranks_.size() - 1; });
      halt();
      poll_until([&] { return silent_ranks_ == ranks_.size() - 1; });
      return send_to_others({Kind::answer});
    }
    send(0, {Kind::idle});
    poll_until([&] { return has_heard_stop_; });
    send(0, {Kind::last_word});
    await_answer();
  }

 private:
  // An idle rank may still halt the rest. So every rank gets exactly one `stop`, early or at the
  // end, and replies with its last word; that leaves no message behind for the ranks' next user.
  enum class Kind : Index { statement, question, answer, halt, stop, idle, last_word };
  struct Note {
    Kind kind;
    Index subject = 0;
  };

  // The note goes last, so that the bytes keep their alignment.
  void send(int to, const Note& note, Ranks::Bytes bytes = {}) {
    bytes.resize(bytes.size() + sizeof(Note));
    std::memcpy(&bytes[bytes.size() - sizeof(Note)], &note, sizeof(Note));
    ranks_.send(to, bytes);
  }

  void send_to_others(const Note& note) {
    for (int other = 1; other < ranks_.size(); ++other) send(other, note);
  }

  Note take_from(int sender) {
    const Ranks::Bytes message = ranks_.receive(sender);
    const auto bytes = std::span(message).first(message.size() - sizeof(Note));
    Note note{};
    std::memcpy(&note, &message[bytes.size()], sizeof(Note));
    if (note.kind == Kind::statement) handler_(note.subject, bytes);
    if (note.kind == Kind::question) send(sender, {Kind::answer, handler_(note.subject, bytes)});
    if (note.kind == Kind::halt) halt();
    if (note.kind == Kind::stop) is_halted_ = has_heard_stop_ = true;
    if (note.kind == Kind::idle) ++idle_ranks_;
    if (note.kind == Kind::last_word) ++silent_ranks_;
    return note;
  }

  Index await_answer() {
    for (;;) {
      if (const Note note = take_from(0); note.kind == Kind::answer) return note.subject;
    }
  }

  Ranks ranks_;
  Handler handler_;
  bool is_halted_ = false;
  bool has_heard_stop_ = false;
  int idle_ranks_ = 0;
  int silent_ranks_ = 0;
};

}  // namespace pk::detail
