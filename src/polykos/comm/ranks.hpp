#pragma once

#include <cstddef>
#include <cstring>
#include <functional>
#include <map>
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

class Ranks;

namespace detail {

struct RanksState;

/// Each rank has filled its own part.
void gather_equal_parts(const Ranks& ranks, std::span<std::byte> all);
std::vector<std::byte> gather_parts(const Ranks& ranks, std::span<const std::byte> own);
/// Again and again, fills `other` with what adjacent ranks hold, for `join` to put into `own`.
void join_in_order(const Ranks& ranks, std::span<std::byte> own, std::span<std::byte> other,
                   const std::function<void(bool is_own_first)>& join);

}  // namespace detail

/// The processes that a group spans, and messages between their hosts. Copies refer to the same
/// ranks, and one thread at a time may use them. Every call that takes no rank as its partner is
/// made by all ranks together, and takes about log2(size()) rounds of messages. A call throws
/// DeviceError, rather than hang, if a rank has ended.
class Ranks {
 public:
  /// A message.
  using Bytes = std::vector<std::byte>;

  /// This process alone.
  Ranks() = default;
  /// All that `mpirun` or `srun` started, or MPI_COMM_WORLD if you have started MPI. Otherwise this
  /// process alone, and MPI is not started. All ranks make the first call together, and every call
  /// if you have started MPI.
  static Ranks world();

  /// This process's number, from 0.
  int rank() const;
  /// How many processes there are.
  int size() const;
  /// The same ranks with messages of their own, as another thread needs.
  Ranks duplicate() const;

  /// Returns once every rank has called it.
  void barrier() const;
  /// Gives every rank the root's bytes, which have the same size everywhere.
  void broadcast(std::span<std::byte> bytes, int root = 0) const;
  /// Sends each part to the rank that is its key, and returns the parts for this one, by sender. No
  /// rank need know who has something for it. Empty parts are left out, and cost no message.
  std::map<int, Bytes> exchange(const std::map<int, std::span<const std::byte>>& parts) const;
  /// Sends `parts[r]` to rank r, and returns what each rank sent to this one. An empty part costs
  /// no message.
  std::vector<Bytes> all_to_all(const std::vector<std::span<const std::byte>>& parts) const;

  /// Every rank's values, one rank's after another's.
  template <class T>
  std::vector<T> all_gather(std::span<const T> own) const {
    static_assert(std::is_trivially_copyable_v<T> && !std::is_same_v<T, bool>);
    const Bytes bytes = detail::gather_parts(*this, std::as_bytes(own));
    std::vector<T> all(bytes.size() / sizeof(T));
    if (!all.empty()) std::memcpy(static_cast<void*>(all.data()), bytes.data(), bytes.size());
    return all;
  }
  /// One value from each rank.
  template <class T>
  std::vector<T> each(const T& own) const {
    static_assert(std::is_trivially_copyable_v<T> && !std::is_same_v<T, bool>);
    std::vector<T> all(size(), own);
    detail::gather_equal_parts(*this, std::as_writable_bytes(std::span(all)));
    return all;
  }
  /// All ranks' values, joined by `join(lower, higher)` in the order of the ranks. Every rank gets
  /// the same result. How they are bracketed depends on `size()`, so a floating-point sum does too.
  template <class T, class Join>
  T all_reduce(T own, const Join& join) const {
    static_assert(std::is_trivially_copyable_v<T>);
    T other = own;
    detail::join_in_order(*this, std::as_writable_bytes(std::span(&own, 1)),
                          std::as_writable_bytes(std::span(&other, 1)), [&](bool is_own_first) {
                            own = is_own_first ? T(join(own, other)) : T(join(other, own));
                          });
    return own;
  }

  /// Sends bytes to another rank. It may wait until that one receives.
  void send(int to, std::span<const std::byte> bytes) const;
  /// Waits for the next `send` of another rank to this one.
  Bytes receive(int from) const;
  /// A rank from which `receive` would get something now.
  std::optional<int> next_sender() const;

  /// What a rank has sent.
  struct Traffic {
    Index messages = 0;  ///< Those of collective calls included, one for each partner and round.
    Index bytes = 0;     ///< In those messages.
  };
  /// What this rank has sent through these copies so far, the group's exchanges included.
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
/// There must be several ranks.
Communicator& communicator_of(const Ranks& ranks);
/// Throws UsageError unless there is such a rank.
void require_rank(const Ranks& ranks, int rank, bool may_be_own);

}  // namespace detail

}  // namespace pk
