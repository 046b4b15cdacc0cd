#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <functional>
#include <random>

#include <polykos/backend/mpi/world.hpp>
#include <polykos/comm/detail/collectives.hpp>
#include <polykos/runtime/detail/direct_messages.hpp>

namespace pk::detail {
namespace {

// Simulated devices are host memory, which any MPI takes; `--route peer` tries that path on them.
bool claims_device_memory(GroupState& group) {
  const Route route = group.options().route;
  if (route == Route::peer && group.is_simulated()) return true;
  return (route == Route::automatic || route == Route::peer) &&
         communicator_of(group.ranks()).takes_gpu_memory();
}

// Within a machine MPI opens the other rank's GPU, and may abort the job if that is hidden. So this
// cannot be left to the proof.
std::string hidden_gpus(const Ranks& ranks, const std::string& machine,
                        const std::vector<DeviceInfo>& seen) {
  struct Sight {
    std::size_t machine;
    std::size_t gpus;
  };
  const std::hash<std::string> hash;
  Sight own{hash(machine), 0};
  for (const DeviceInfo& gpu : seen) own.gpus += hash(gpu.uuid);
  const std::vector<Sight> all = ranks.each(own);
  const auto other = std::ranges::find_if(all, [&](const Sight& sight) {
    return sight.machine == own.machine && sight.gpus != own.gpus;
  });
  if (other == all.end()) return {};
  return fmt::format(
      "ranks {} and {} share a machine but see different GPUs, as under Slurm's --gpus-per-task "
      "(--gpus-per-node shows them all)",
      ranks.rank(), other - all.begin());
}

/// Passes a pattern from the devices of each rank to those of the next.
class DirectProof {
 public:
  explicit DirectProof(GroupState& group)
      : group_(group),
        // What a failed proof leaves under way must not meet the group's messages.
        ranks_(group.ranks().duplicate()),
        next_((ranks_.rank() + 1) % ranks_.size()),
        previous_((ranks_.rank() + ranks_.size() - 1) % ranks_.size()) {
    communicator_of(ranks_).set_timeout(std::chrono::seconds(20));
  }

  /// What went wrong here, or nothing.
  std::string run() {
    std::vector<Outgoing> sends;
    std::vector<Incoming> receives;
    std::vector<Region> arrivals;
    for (Index turn = 0; turn < turns_with(next_); ++turn) {
      const Region from = on_device(turn, pattern(ranks_.rank(), turn));
      sends.push_back({next_, {from.data(), from.data() + from.size()}});
    }
    for (Index turn = 0; turn < turns_with(previous_); ++turn) {
      const Region& to = arrivals.emplace_back(on_device(turn, Words(words_in(turn))));
      receives.push_back({previous_, {to.data(), to.data() + to.size()}});
    }
    try {
      exchange(ranks_, sends, receives);
    } catch (const RankEnded&) {
      throw;
    } catch (const DeviceError& error) {
      group_.router().network().keep(buffers_);
      return fmt::format("a trial on rank {} ended with '{}'", ranks_.rank(), error.what());
    }
    for (Index turn = 0; turn < std::ssize(arrivals); ++turn) {
      if (holds(arrivals[turn], pattern(previous_, turn))) continue;
      return fmt::format("a trial from rank {} to rank {} delivered wrong bytes", previous_,
                         ranks_.rank());
    }
    return {};
  }

 private:
  using Words = std::vector<std::uint64_t>;
  static constexpr const char* label = "polykos proof";

  // MPI sends short and long messages in different ways, so each device has one of each.
  static Index words_in(Index turn) { return turn % 2 == 0 ? 32 : 32768; }
  Index turns_with(int other) const {
    constexpr Index most_devices = 16;
    return 2 * std::min(most_devices, std::max(std::ssize(group_.local_ids()),
                                               group_.devices_of({other, other + 1}).size()));
  }

  static Words pattern(int sender, Index turn) {
    Words words(words_in(turn));
    std::ranges::generate(words, std::mt19937_64(turn * max_devices + sender));
    return words;
  }

  Region pinned(Index bytes) const {
    return group_.scratch().parcel(Scratch::Parcel::outgoing, bytes);
  }

  Region on_device(Index turn, const Words& words) {
    const DeviceId device = group_.local_ids()[turn / 2 % std::ssize(group_.local_ids())];
    const Region staged = pinned(8 * std::ssize(words));
    std::ranges::copy(words, staged.buffer->data<std::uint64_t>());
    Region there = whole(buffers_.emplace_back(group_.allocate({device}, staged.size(), label)));
    group_.emit(copy_operation({device, Lane::upload}, label, there, staged));
    group_.await(staged, Usage::write);
    return there;
  }

  bool holds(const Region& there, const Words& words) const {
    const Region staged = pinned(there.size());
    group_.emit(copy_operation({there.device(), Lane::download}, label, staged, there));
    group_.await(staged, Usage::read);
    return std::equal(words.begin(), words.end(), staged.buffer->data<std::uint64_t>());
  }

  GroupState& group_;
  Ranks ranks_;
  int next_;
  int previous_;
  std::vector<BufferPtr> buffers_;
};

}  // namespace

void choose_route_between_ranks(GroupState& group, const std::string& machine,
                                const std::vector<DeviceInfo>& seen) {
  const Ranks& ranks = group.ranks();
  if (ranks.size() == 1 || !ranks.all_reduce(claims_device_memory(group), std::logical_and())) {
    return;
  }
  const auto is_given_up_for = [&](const std::string& own_cause) {
    const std::optional<Said> cause = first_said(ranks, std::as_bytes(std::span(own_cause)));
    if (cause && ranks.rank() == 0) {
      group.options().warn(fmt::format(
          "MPI cannot be given the GPUs' memory, so bytes between ranks go through pinned host "
          "memory: {}; --route staged silences this",
          std::string_view(reinterpret_cast<const char*>(cause->bytes.data()),
                           cause->bytes.size())));
    }
    return cause.has_value();
  };
  const std::string hidden = hidden_gpus(ranks, machine, seen);
  if (is_given_up_for(group.options().route == Route::peer ? "" : hidden)) return;
  if (is_given_up_for(DirectProof(group).run())) return;
  group.router().network().make_direct();
}

}  // namespace pk::detail
