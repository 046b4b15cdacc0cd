#include "ranks/simulated_ranks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <condition_variable>
#include <exception>
#include <map>
#include <mutex>
#include <set>
#include <stdexcept>
#include <thread>
#include <tuple>
#include <utility>
#include <vector>

#include <polykos/backend/mpi/world.hpp>

namespace pk::test {
namespace {

using detail::Communicator;
using detail::Incoming;
using detail::Outgoing;
using Fate = SimulatedNetwork::Fate;

thread_local Cost cost_so_far;
thread_local bool delivers = true;

/// Only the rank whose turn it is touches any of this.
class SimulatedJob {
 public:
  SimulatedJob(int size, const SimulatedNetwork& network) : network_(network), ranks_(size) {}

  int size() const { return static_cast<int>(ranks_.size()); }
  const SimulatedNetwork& network() const { return network_; }
  int next_channel(int rank) { return ranks_[rank].channels++; }

  void run(const std::function<void(int)>& program) {
    for (int rank = 1; rank < size(); ++rank) ready_.push_back(rank);
    std::vector<std::thread> threads;
    threads.reserve(size());
    for (int rank = 0; rank < size(); ++rank) {
      threads.emplace_back([&, rank] { run_rank(rank, program); });
    }
    give_turn(0);
    for (std::thread& thread : threads) thread.join();
    if (failure_) std::rethrow_exception(failure_);
  }

  void exchange(int channel, int rank, bool has_timeout, std::span<const Outgoing> sends,
                std::span<const Incoming> receives) {
    Rank& own = ranks_[rank];
    own.has_timeout = has_timeout;
    own.rounds = cost_so_far.rounds;
    try {
      for (const auto& [from, bytes] : receives) {
        if (delivers && !bytes.empty()) post({channel, rank, from}, {rank, {}, bytes});
      }
      for (const Outgoing& parcel : sends) send(channel, rank, parcel);
      if (own.pending > 0) wait(rank);
    } catch (...) {
      withdraw(rank);
      throw;
    }
    cost_so_far.rounds = own.rounds;
    if (network_.reception == nullptr || rank != network_.reception->rank) return;
    for (const auto& [from, bytes] : receives) {
      network_.reception->messages.emplace_back(bytes.begin(), bytes.end());
    }
  }

  std::optional<int> next_sender(int channel, int rank) {
    if (failure_) throw detail::RankEnded(first_ended_, 1);
    ready_.push_back(rank);
    pass_turn();
    await_turn(rank);
    const auto path = paths_.lower_bound({channel, rank, 0});
    if (path == paths_.end() || path->first >= Path{channel, rank + 1, 0}) return std::nullopt;
    return std::get<2>(path->first);
  }

 private:
  /// The channel, the receiver and the sender.
  using Path = std::tuple<int, int, int>;

  /// One end of a message, which waits for the other.
  struct End {
    int rank;
    std::span<const std::byte> from;
    std::span<std::byte> to;
    Index rounds = 0;
    bool is_garbled = false;
  };

  struct Rank {
    std::condition_variable turn;
    int channels = 0;
    int pending = 0;
    Index rounds = 0;
    bool is_waiting = false;
    bool has_timeout = false;
  };

  void run_rank(int rank, const std::function<void(int)>& program) {
    await_turn(rank);
    try {
      program(rank);
    } catch (...) {
      if (!failure_) first_ended_ = rank;
      if (!failure_) failure_ = std::current_exception();
    }
    if (first_ended_ < 0) first_ended_ = rank;
    pass_turn();
  }

  void send(int channel, int rank, const Outgoing& parcel) {
    if (parcel.bytes.empty()) return;
    const Fate fate = network_.fate ? network_.fate(rank, parcel.bytes.size()) : Fate::delivered;
    if (fate == Fate::refused) throw DeviceError("the network refused a message");
    ++cost_so_far.messages;
    cost_so_far.bytes += std::ssize(parcel.bytes);
    if (!delivers) return;
    const Path path{channel, parcel.rank, rank};
    // Messages keep their order, so none follows a lost one.
    if (fate == Fate::lost) blocked_.insert(path);
    if (blocked_.contains(path)) return;
    post(path, {rank, parcel.bytes, {}, cost_so_far.rounds + 1, fate == Fate::garbled});
  }

  void post(const Path& path, const End& end) {
    const auto [first, last] = paths_.equal_range(path);
    if (first == last || first->second.rank == end.rank) {
      paths_.emplace(path, end);
      ++ranks_[end.rank].pending;
      return;
    }
    const End other = first->second;
    const End& sender = end.to.empty() ? end : other;
    const End& receiver = end.to.empty() ? other : end;
    if (sender.from.size() != receiver.to.size()) {
      throw std::logic_error(fmt::format("rank {} sends {} bytes where rank {} expects {}",
                                         sender.rank, sender.from.size(), receiver.rank,
                                         receiver.to.size()));
    }
    paths_.erase(first);
    std::ranges::copy(sender.from, receiver.to.begin());
    if (sender.is_garbled) receiver.to.back() ^= std::byte{1};
    ranks_[receiver.rank].rounds = std::max(ranks_[receiver.rank].rounds, sender.rounds);
    if (--ranks_[other.rank].pending == 0) wake(other.rank);
  }

  void withdraw(int rank) {
    std::erase_if(paths_, [&](const auto& entry) { return entry.second.rank == rank; });
    ranks_[rank].pending = 0;
  }

  void wait(int rank) {
    ranks_[rank].is_waiting = true;
    pass_turn();
    await_turn(rank);
    if (ranks_[rank].pending == 0) return;
    if (ranks_[rank].has_timeout) throw DeviceError("a message did not arrive in time");
    if (first_ended_ >= 0) throw detail::RankEnded(first_ended_, failure_ ? 1 : 0);
    throw std::logic_error("all ranks wait for each other");
  }

  void wake(int rank) {
    if (std::exchange(ranks_[rank].is_waiting, false)) ready_.push_back(rank);
  }

  // When none can go on, a rank with a timeout gives up first.
  void pass_turn() {
    for (const bool needs_timeout : {true, false}) {
      for (int rank = 0; ready_.empty() && rank < size(); ++rank) {
        if (ranks_[rank].has_timeout || !needs_timeout) wake(rank);
      }
    }
    if (ready_.empty()) return;
    const int next = ready_.front();
    ready_.pop_front();
    give_turn(next);
  }

  void give_turn(int rank) {
    const std::lock_guard lock(mutex_);
    running_ = rank;
    ranks_[rank].turn.notify_one();
  }

  void await_turn(int rank) {
    std::unique_lock lock(mutex_);
    ranks_[rank].turn.wait(lock, [&] { return running_ == rank; });
  }

  const SimulatedNetwork& network_;
  std::vector<Rank> ranks_;
  std::multimap<Path, End> paths_;
  std::set<Path> blocked_;
  std::deque<int> ready_;
  std::exception_ptr failure_;
  int first_ended_ = -1;
  std::mutex mutex_;
  int running_ = -1;
};

class SimulatedCommunicator final : public Communicator {
 public:
  SimulatedCommunicator(SimulatedJob& job, int rank)
      : job_(job), rank_(rank), channel_(job.next_channel(rank)) {}

  int rank() const override { return rank_; }
  int size() const override { return job_.size(); }
  bool takes_gpu_memory() const override { return job_.network().claims_gpu_memory; }
  void set_timeout(std::chrono::seconds /*timeout*/) override { has_timeout_ = true; }
  void exchange(std::span<const Outgoing> sends, std::span<const Incoming> receives) override {
    job_.exchange(channel_, rank_, has_timeout_, sends, receives);
  }
  std::optional<int> next_sender() override { return job_.next_sender(channel_, rank_); }
  std::shared_ptr<Communicator> duplicate() override {
    return std::make_shared<SimulatedCommunicator>(job_, rank_);
  }

 private:
  SimulatedJob& job_;
  int rank_;
  int channel_;
  bool has_timeout_ = false;
};

class ReplayedCommunicator final : public Communicator {
 public:
  ReplayedCommunicator(int size, Reception& reception) : size_(size), reception_(reception) {}

  int rank() const override { return reception_.rank; }
  int size() const override { return size_; }
  bool takes_gpu_memory() const override { return false; }
  void exchange(std::span<const Outgoing> /*sends*/, std::span<const Incoming> receives) override {
    for (const auto& [from, bytes] : receives) {
      if (reception_.messages.empty() || reception_.messages.front().size() != bytes.size()) {
        throw std::logic_error("the rank does not do what it did before");
      }
      std::ranges::copy(reception_.messages.front(), bytes.begin());
      reception_.messages.pop_front();
    }
  }
  std::optional<int> next_sender() override {
    throw std::logic_error("who sends first cannot be replayed");
  }
  std::shared_ptr<Communicator> duplicate() override {
    return std::make_shared<ReplayedCommunicator>(size_, reception_);
  }

 private:
  int size_;
  Reception& reception_;
};

Ranks ranks_on(std::shared_ptr<Communicator> communicator) {
  return detail::Internals::make<Ranks>(std::move(communicator));
}

}  // namespace

void run_simulated(int ranks, const RankProgram& program, const SimulatedNetwork& network) {
  SimulatedJob job(ranks, network);
  job.run([&](int rank) { program(ranks_on(std::make_shared<SimulatedCommunicator>(job, rank))); });
}

void replay_rank(int ranks, const RankProgram& program, Reception reception) {
  program(ranks_on(std::make_shared<ReplayedCommunicator>(ranks, reception)));
}

Cost cost_of(const std::function<void()>& work) {
  cost_so_far = {};
  work();
  return cost_so_far;
}

Cost cost_of_undelivered(const std::function<void()>& work) {
  delivers = false;
  const Cost cost = cost_of(work);
  delivers = true;
  return cost;
}

}  // namespace pk::test
