#include <cstring>
#include <optional>
#include <thread>

#include <polykos/farm/funnel.hpp>

namespace pk {

void Funnel::tell(Index subject, Ranks::Bytes bytes) {
  if (ranks_.rank() != 0) return send(0, {Kind::statement, subject}, std::move(bytes));
  handler_(subject, bytes);
}

Index Funnel::ask(Index subject, Ranks::Bytes bytes) {
  if (ranks_.rank() == 0) return handler_(subject, bytes);
  send(0, {Kind::question, subject}, std::move(bytes));
  return await_answer();
}

bool Funnel::poll() {
  for (int taken = 0; taken < ranks_.size(); ++taken) {
    const std::optional<int> sender = ranks_.next_sender();
    if (!sender) return taken > 0;
    take_from(*sender);
  }
  return true;
}

void Funnel::halt() {
  if (std::exchange(is_halted_, true)) return;
  if (ranks_.rank() != 0) return send(0, {Kind::halt});
  send_to_others({Kind::stop});
}

void Funnel::finish(const std::function<bool()>& should_halt) {
  const auto poll_until = [&](const auto& is_done) {
    while (!is_done()) {
      if (should_halt && should_halt()) halt();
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

// The note goes last, so that the bytes keep their alignment.
void Funnel::send(int to, const Note& note, Ranks::Bytes bytes) {
  bytes.resize(bytes.size() + sizeof(Note));
  std::memcpy(&bytes[bytes.size() - sizeof(Note)], &note, sizeof(Note));
  ranks_.send(to, bytes);
}

void Funnel::send_to_others(const Note& note) {
  for (int other = 1; other < ranks_.size(); ++other) send(other, note);
}

Funnel::Note Funnel::take_from(int sender) {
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

Index Funnel::await_answer() {
  for (;;) {
    if (const Note note = take_from(0); note.kind == Kind::answer) return note.subject;
  }
}

}  // namespace pk
