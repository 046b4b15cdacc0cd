#include <algorithm>
#include <bit>
#include <iterator>
#include <set>
#include <utility>

#include <polykos/runtime/detail/executor.hpp>
#include <polykos/runtime/detail/network.hpp>
#include <polykos/runtime/detail/staging.hpp>

namespace pk::detail {
namespace {

void append(std::vector<Operation>& all, std::vector<Operation>& more) {
  std::ranges::move(more, std::back_inserter(all));
}

Operation staging_copy(QueueId queue, const std::string& label, const Region& to,
                       const Region& from) {
  Operation operation = copy_operation(queue, label, to, from);
  std::get<Copy>(operation.action).route = "mpi";
  return operation;
}

}  // namespace

Network::Network(std::shared_ptr<Executor> executor, std::shared_ptr<const RankDevices> devices)
    : executor_(std::move(executor)), devices_(std::move(devices)) {}

int Network::rank_of(const Region& region) const {
  const DeviceId device = region.device();
  return executor_->is_local(device) ? devices_->ranks().rank() : devices_->rank_of(device);
}

// A buffer that is outgrown lives on in the operations that already use it.
Region Network::next(Halves& halves, Index round, Index bytes) {
  constexpr Index alignment = 256;
  const Index begin =
      std::exchange(halves.used, halves.used + divide_up(bytes, alignment) * alignment);
  if (!halves.buffer || halves.buffer->size() < 2 * halves.used) {
    halves.buffer = std::make_shared<Buffer>(
        executor_, Place{executor_->first_local(), true},
        static_cast<Index>(std::bit_ceil<std::uint64_t>(2 * halves.used)), "polykos messages");
  }
  return whole(halves.buffer).part(round % 2 * (halves.buffer->size() / 2) + begin, bytes);
}

void Network::plan_chunk(const std::string& label, const Transfer& transfer, Index turn,
                         Round& round) {
  const Index chunk = Staging::chunk_size(transfer.from.size());
  const Index offset = turn * chunk;
  const Index size = std::min(chunk, transfer.from.size() - offset);
  if (size <= 0) return;
  const int source = rank_of(transfer.from);
  const int own = devices_->ranks().rank();
  std::set<int> receivers;
  std::vector<Region> here;
  for (const Region& to : transfer.to) {
    const int rank = rank_of(to);
    if (rank == source) continue;
    if (source == own) receivers.insert(rank);
    if (rank == own) here.push_back(to.part(offset, size));
  }

  if (!receivers.empty()) {
    const Region from = transfer.from.part(offset, size);
    const Region sent = is_direct_ ? from : next(outgoing_, turn, size);
    if (!is_direct_) {
      round.downloads.push_back(staging_copy({from.device(), Lane::download}, label, sent, from));
    }
    for (const int rank : receivers) round.sends.push_back({rank, sent});
  } else if (is_direct_ && here.size() == 1) {
    round.receives.push_back({source, here.front()});
  } else if (!here.empty()) {
    const Region received = next(incoming_, turn, size);
    round.receives.push_back({source, received});
    for (const Region& to : here) {
      round.uploads.push_back(staging_copy({to.device(), Lane::upload}, label, to, received));
    }
  }
}

std::vector<Operation> Network::plan(const std::string& label,
                                     std::span<const Transfer> transfers) {
  std::vector<Round> rounds;
  for (Index turn = 0;; ++turn) {
    Round round;
    outgoing_.used = incoming_.used = 0;
    for (const Transfer& transfer : transfers) plan_chunk(label, transfer, turn, round);
    if (round.sends.empty() && round.receives.empty()) break;
    rounds.push_back(std::move(round));
  }
  // A round's messages travel while the next one's bytes come down, and the last one's go up.
  std::vector<Operation> operations;
  for (std::size_t turn = 0; turn < rounds.size(); ++turn) {
    const bool has_more = turn + 1 < rounds.size();
    if (turn == 0) append(operations, rounds[turn].downloads);
    if (has_more) append(operations, rounds[turn + 1].downloads);
    operations.push_back(messages(label, rounds[turn].sends, rounds[turn].receives, has_more));
    append(operations, rounds[turn].uploads);
  }
  return operations;
}

Operation Network::messages(const std::string& label, std::span<const Message> sends,
                            std::span<const Message> receives, bool has_more) const {
  std::vector<Access> accesses;
  std::vector<Outgoing> outgoing;
  std::vector<Incoming> incoming;
  for (const auto& [rank, region] : sends) {
    const auto size = static_cast<std::size_t>(region.size());
    outgoing.push_back({rank, {access<const std::byte>(region, Usage::read, accesses), size}});
  }
  for (const auto& [rank, region] : receives) {
    const auto size = static_cast<std::size_t>(region.size());
    incoming.push_back({rank, {access<std::byte>(region, Usage::write, accesses), size}});
  }
  return {{executor_->first_local()},
          label,
          std::move(accesses),
          HostWork{[ranks = devices_->ranks(), outgoing = std::move(outgoing),
                    incoming = std::move(incoming)] { exchange(ranks, outgoing, incoming); },
                   has_more}};
}

}  // namespace pk::detail
