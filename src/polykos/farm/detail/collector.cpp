#include <cstring>
#include <optional>
#include <thread>

#include <polykos/farm/collector.hpp>

namespace pk {

void Collector::tell(Index subject, Ranks::Bytes bytes) {
  if (ranks_.rank() != 0) return send(0, {Kind::statement, subject}, std::move(bytes));
  handler_(subject, bytes);
}

Index Collector::ask(Index subject, Ranks::Bytes bytes) {
  if (ranks_.rank() == 0) return handler_(subject, bytes);
  send(0, {Kind::question, subject}, std::move(bytes));
  return await_answer();
}

bool Collector::poll() {
  for (int taken = 0; taken < ranks_.size(); ++taken) {
    const std::optional<int> sender = ranks_.next_sender();
    if (!sender) return taken > 0;
    take_from(*sender);
  }
  return true;
}

void Collector::halt() {
  if (std::exchange(is_halted_, true)) return;
  if (ranks_.rank() != 0) return send(0, {Kind::halt});
  send_to_others({Kind::stop});
}

void Collector::finish(const std::function<bool()>& should_halt) {
  const auto poll_until = [&](const auto& is_done) {
    while (!is_done()) {
      if (should_halt && should_halt()) halt();
      if (!poll()) std::this_thread::sleep_for(poll_interval);
    }
  };
  if (ranks_.rank() == 0) {
    poll_until([&] { return idle_ranks_ == ranks_.size() - 1; });
    halt();
    poll_until([&] { return acknowledged_ranks_ == ranks_.size() - 1; });
    return send_to_others({Kind::answer});
  }
  send(0, {Kind::idle});
  poll_until([&] { return has_heard_stop_; });
  send(0, {Kind::acknowledgement});
  await_answer();
}

// The envelope goes last, so that the bytes keep their alignment.
void Collector::send(int to, const Envelope& envelope, Ranks::Bytes bytes) {
  bytes.resize(bytes.size() + sizeof(Envelope));
  std::memcpy(&bytes[bytes.size() - sizeof(Envelope)], &envelope, sizeof(Envelope));
  ranks_.send(to, bytes);
}

void Collector::send_to_others(const Envelope& envelope) {
  for (int other = 1; other < ranks_.size(); ++other) send(other, envelope);
}

Collector::Envelope Collector::take_from(int sender) {
  const Ranks::Bytes message = ranks_.receive(sender);
  const auto bytes = std::span(message).first(message.size() - sizeof(Envelope));
  Envelope envelope{};
  std::memcpy(&envelope, &message[bytes.size()], sizeof(Envelope));
  if (envelope.kind == Kind::statement) handler_(envelope.subject, bytes);
  if (envelope.kind == Kind::question)
    send(sender, {Kind::answer, handler_(envelope.subject, bytes)});
  if (envelope.kind == Kind::halt) halt();
  if (envelope.kind == Kind::stop) is_halted_ = has_heard_stop_ = true;
  if (envelope.kind == Kind::idle) ++idle_ranks_;
  if (envelope.kind == Kind::acknowledgement) ++acknowledged_ranks_;
  return envelope;
}

Index Collector::await_answer() {
  for (;;) {
    if (const Envelope envelope = take_from(0); envelope.kind == Kind::answer)
      return envelope.subject;
  }
}

}  // namespace pk
