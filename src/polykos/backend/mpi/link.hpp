#pragma once

#include <mpi.h>

#include <chrono>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include <polykos/backend/detail/communicator.hpp>

namespace pk::detail::mpi {

/// Held around every MPI call of ours, so MPI_THREAD_SERIALIZED is enough.
std::mutex& call_mutex();
/// Throws DeviceError with MPI's own words.
void check(int code, const char* action);

/// Paces a loop that polls: it spins at first, and then leaves the CPU to others.
class Backoff {
 public:
  using Clock = std::chrono::steady_clock;
  void pause() const;
  Clock::duration waited() const { return Clock::now() - start_; }

 private:
  Clock::time_point start_ = Clock::now();
};

/// Our duplicate of an MPI communicator. Each rank sends an exit notice on it when it leaves, which
/// is how the others know not to wait. Any thread may use it.
class Link {
 public:
  struct ExitNotice {
    std::int64_t status = 0;
    std::uint64_t message_hash = 0;
  };

  explicit Link(MPI_Comm original);
  ~Link();
  Link(const Link&) = delete;
  Link& operator=(const Link&) = delete;

  MPI_Comm handle() const { return handle_; }
  int rank() const { return rank_; }
  int size() const { return size_; }
  int next_tag();

  /// Below MPI_THREAD_SERIALIZED, throws UsageError on any thread but the one that started MPI.
  void require_permitted_thread() const;

  /// Only the first call counts.
  void leave(ExitNotice notice);
  /// Every rank's, as far as they have come.
  std::vector<std::optional<ExitNotice>> exit_notices();
  /// Throws RankEnded if some rank failed, or one of `awaited` left, long enough ago that its last
  /// messages must have arrived.
  void require_present(const std::vector<int>& awaited);

 private:
  MPI_Comm handle_ = MPI_COMM_NULL;
  int rank_ = 0;
  int size_ = 1;
  int thread_level_ = MPI_THREAD_SINGLE;
  int tags_ = 0;
  std::vector<std::optional<ExitNotice>> exit_notices_;
  std::vector<Backoff::Clock::time_point> heard_at_;
};

std::shared_ptr<Communicator> make_communicator(std::shared_ptr<Link> link);

/// The ranks of a caller's communicator. Throws UsageError before MPI_Init, and for a null one.
std::shared_ptr<Communicator> join(MPI_Comm communicator);

}  // namespace pk::detail::mpi
