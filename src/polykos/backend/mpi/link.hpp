#pragma once

#include <mpi.h>

#include <chrono>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <vector>

#include <polykos/backend/detail/communicator.hpp>
#include <polykos/backend/detail/halving.hpp>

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
///
/// In a small job, a notice goes to all ranks. In a large one, it goes to the rank's partners, and
/// each rank passes the first alarm that it hears on to its own.
class Link {
 public:
  struct ExitNotice {
    std::int64_t status = 0;
    std::uint64_t message_hash = 0;
    int rank = 0;
    /// Whether another rank has waited for this one in vain.
    int is_missed = 0;

    bool is_alarm() const { return status != 0 || is_missed != 0; }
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

  /// For a rank that this one passes a message with. The caller holds `call_mutex`.
  void note_partner(int rank) { partners_.insert(rank); }

  /// Only the first call counts.
  void leave(ExitNotice notice);
  /// Call it after `leave`, and again until it is true. It does not wait.
  bool have_all_left();
  /// By rank, as far as they have come.
  std::vector<ExitNotice> exit_notices();
  /// Throws RankEnded if some rank failed or was missed, or if `awaited` left, long enough ago that
  /// its last messages must have arrived.
  void require_present(std::optional<int> awaited);

 private:
  struct Heard {
    ExitNotice notice;
    Backoff::Clock::time_point at;
  };

  // These need `call_mutex` held.
  bool is_small() const;
  void tell_partners(const ExitNotice& notice);
  void listen();
  bool advance_roll_call();

  MPI_Comm handle_ = MPI_COMM_NULL;
  int rank_ = 0;
  int size_ = 1;
  int thread_level_ = MPI_THREAD_SINGLE;
  int tags_ = 0;
  std::set<int> partners_;
  std::map<int, Heard> heard_;
  bool has_left_ = false;
  bool has_passed_alarm_ = false;
  /// A large job's ranks gather all notices once they have left. These are the rounds still to
  /// start, the next one last.
  std::vector<Halving> roll_rounds_;
  std::vector<MPI_Request> roll_requests_;
  std::vector<ExitNotice> roll_;
};

std::shared_ptr<Communicator> make_communicator(std::shared_ptr<Link> link);

/// The ranks of a caller's communicator. Throws UsageError before MPI_Init, and for a null one.
std::shared_ptr<Communicator> join(MPI_Comm communicator);

}  // namespace pk::detail::mpi
