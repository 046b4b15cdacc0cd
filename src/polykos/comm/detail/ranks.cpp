#include <fmt/format.h>

#include <atomic>
#include <cstdint>
#include <mutex>
#include <utility>

#include <polykos/backend/mpi/world.hpp>
#include <polykos/comm/detail/collectives.hpp>
#include <polykos/comm/version.hpp>
#include <polykos/trace/detail/trace.hpp>
#include <polykos/trace/detail/tracer.hpp>

namespace pk {

using detail::Incoming;
using detail::Outgoing;

struct detail::RanksState {
  std::shared_ptr<Communicator> communicator;
  Ranks::Traffic sent{};
  /// The same on every rank. With the counts below, it lets a trace match a message's two ends.
  std::uint64_t channel = 0;
  std::atomic<std::uint64_t> duplicates{0};
  std::map<int, std::uint64_t> messages_to{};
  std::map<int, std::uint64_t> messages_from{};
  std::vector<Halving> halvings{};
};

namespace {

std::span<std::byte> bytes_of(std::uint64_t& number) {
  return std::as_writable_bytes(std::span(&number, 1));
}

std::uint64_t mixed(std::uint64_t seed, std::uint64_t value) {
  const std::uint64_t product = (seed + value + 1) * 0x9e3779b97f4a7c15;
  return product ^ (product >> 32);
}

/// Counts the messages, and returns their numbers if they are wanted.
template <class Byte>
std::vector<int> count_messages(detail::RanksState& state,
                                std::span<const detail::Parcel<Byte>> parcels, bool wants_numbers) {
  constexpr bool is_sent = std::is_const_v<Byte>;
  std::vector<int> numbers;
  for (const auto& [other, bytes] : parcels) {
    if (bytes.empty()) continue;
    const std::uint64_t count = (is_sent ? state.messages_to : state.messages_from)[other]++;
    if (!wants_numbers) continue;
    const int own = state.communicator->rank();
    const std::uint64_t path =
        mixed(mixed(state.channel, is_sent ? own : other), is_sent ? other : own);
    numbers.push_back(static_cast<int>(mixed(path, count) >> 33));
  }
  return numbers;
}

}  // namespace

void detail::exchange(const Ranks& ranks, std::span<const Outgoing> sends,
                      std::span<const Incoming> receives) {
  if (sends.empty() && receives.empty()) return;
  RanksState& state = *Internals::state(ranks);
  const Index bytes_before = state.sent.bytes;
  for (const Outgoing& parcel : sends) {
    state.sent.messages += parcel.bytes.empty() ? 0 : 1;
    state.sent.bytes += std::ssize(parcel.bytes);
  }
  const std::shared_ptr<Tracer> tracer = current_tracer();
  const std::vector<int> sent = count_messages(state, sends, tracer != nullptr);
  const std::vector<int> received = count_messages(state, receives, tracer != nullptr);
  const std::int64_t start = tracer ? trace_clock() : 0;
  state.communicator->exchange(sends, receives);
  if (sent.empty() && received.empty()) return;
  tracer->write(NetworkEvent{start, trace_clock(), this_thread_number(),
                             static_cast<std::uint64_t>(state.sent.bytes - bytes_before), sent,
                             received});
}

detail::Communicator& detail::communicator_of(const Ranks& ranks) {
  return *Internals::state(ranks)->communicator;
}

std::span<const detail::Halving> detail::halvings(const Ranks& ranks) {
  if (ranks.size() == 1) return {};
  return Internals::state(ranks)->halvings;
}

void detail::require_rank(const Ranks& ranks, int rank, bool may_be_own) {
  if (rank >= 0 && rank < ranks.size() && (may_be_own || rank != ranks.rank())) return;
  throw UsageError(fmt::format("rank {} of {} has no partner with the rank {}", ranks.rank(),
                               ranks.size(), rank));
}

Ranks::Ranks(std::shared_ptr<detail::Communicator> communicator) {
  if (!communicator) return;
  state_ = std::make_shared<detail::RanksState>();
  state_->halvings = detail::halvings_of(communicator->rank(), communicator->size());
  state_->communicator = std::move(communicator);
}

// Joining takes the next tag, so a rank that joined once more than the others would never hear
// them.
Ranks Ranks::world() {
  static std::mutex mutex;
  static Ranks& kept = *new Ranks;
  const std::lock_guard lock(mutex);
  if (kept.state_) return kept;
  Ranks joined(detail::join_world());
  if (detail::owns_world()) kept = joined;
  return joined;
}

std::string mpi_version() { return detail::mpi_library_version(); }

int Ranks::rank() const { return state_ ? state_->communicator->rank() : 0; }
int Ranks::size() const { return state_ ? state_->communicator->size() : 1; }
Ranks::Traffic Ranks::sent() const { return state_ ? state_->sent : Traffic{}; }

Ranks Ranks::duplicate() const {
  if (!state_) return *this;
  Ranks copy(state_->communicator->duplicate());
  copy.state_->channel = mixed(state_->channel, state_->duplicates++);
  return copy;
}

void Ranks::send(int to, std::span<const std::byte> bytes) const {
  detail::require_rank(*this, to, false);
  std::uint64_t count = bytes.size();
  const Outgoing parcels[] = {{to, bytes_of(count)}, {to, bytes}};
  detail::exchange(*this, parcels, {});
}

Ranks::Bytes Ranks::receive(int from) const {
  detail::require_rank(*this, from, false);
  std::uint64_t count = 0;
  const Incoming header{from, bytes_of(count)};
  detail::exchange(*this, {}, {&header, 1});
  Bytes bytes(count);
  const Incoming body{from, bytes};
  detail::exchange(*this, {}, {&body, 1});
  return bytes;
}

std::optional<int> Ranks::next_sender() const {
  return state_ ? state_->communicator->next_sender() : std::nullopt;
}

}  // namespace pk
