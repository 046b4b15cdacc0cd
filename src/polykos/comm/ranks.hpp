#pragma once

#include <cstddef>
#include <cstring>
#include <memory>
#include <optional>
#include <span>
#include <type_traits>
#include <vector>

#include <polykos/backend/detail/communicator.hpp>
#include <polykos/support/detail/handle.hpp>
#include <polykos/support/detail/internals.hpp>
#include <polykos/support/index.hpp>

namespace pk {
namespace detail {
struct RanksState;
}

/// The processes that a group spans, and messages between their hosts. Copies refer to the same
/// ranks, and one thread at a time may use them. Every call that takes no rank as its partner is
/// made by all ranks together. A call throws DeviceError, rather than hang, if a rank has ended.
class Ranks {
 public:
  using Bytes = std::vector<std::byte>;

  /// This process alone.
  Ranks() = default;
  /// All that `mpirun` or `srun` started, or MPI_COMM_WORLD if you have started MPI. Otherwise this
  /// process alone, and MPI is not started. All ranks make the first call together, and every call
  /// if you have started MPI.
  static Ranks world();

  int rank() const;
  int size() const;
  /// The same ranks with messages of their own, as another thread needs.
  Ranks duplicate() const;

  void barrier() const;
  /// Gives every rank the root's bytes, which have the same size everywhere.
  void broadcast(std::span<std::byte> bytes, int root = 0) const;
  /// Sends `parts[r]` to rank r, and returns what each rank sent to this one.
  std::vector<Bytes> all_to_all(const std::vector<std::span<const std::byte>>& parts) const;

  /// Every rank's values, one rank's after another's.
  template <class T>
  std::vector<T> all_gather(std::span<const T> own) const {
    static_assert(std::is_trivially_copyable_v<T> && !std::is_same_v<T, bool>);
    std::vector<T> all;
    for (const Bytes& part : all_to_all(std::vector(size(), std::as_bytes(own)))) {
      const std::size_t count = part.size() / sizeof(T);
      all.resize(all.size() + count);
      if (count > 0) std::memcpy(all.data() + all.size() - count, part.data(), part.size());
    }
    return all;
  }
  /// One value from each rank.
  template <class T>
  std::vector<T> each(const T& own) const {
    return all_gather<T>({&own, 1});
  }

  /// May wait until the other rank receives.
  void send(int to, std::span<const std::byte> bytes) const;
  Bytes receive(int from) const;
  /// A rank from which `receive` would get something now.
  std::optional<int> next_sender() const;

  /// What this rank has sent through these copies so far, the group's exchanges included.
  struct Traffic {
    Index messages = 0;
    Index bytes = 0;
  };
  Traffic sent() const;

 private:
  friend detail::Internals;
  explicit Ranks(std::shared_ptr<detail::Communicator> communicator);

  /// Null for a process alone.
  detail::Handle<detail::RanksState> state_;
};

namespace detail {

/// Moves bytes whose sizes both sides know. Empty parcels are left out.
void exchange(const Ranks& ranks, std::span<const Outgoing> sends,
              std::span<const Incoming> receives);
bool takes_gpu_memory(const Ranks& ranks);

}  // namespace detail

}  // namespace pk
