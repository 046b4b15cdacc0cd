#pragma once

#include <memory>
#include <optional>
#include <string>

#include <polykos/backend/detail/communicator.hpp>
#include <polykos/support/error.hpp>

namespace pk::detail {

/// Another rank has ended, which this one could not do without.
class RankEnded : public DeviceError {
 public:
  RankEnded(int rank, int status);
  /// That rank's exit status, or 0 if it did not fail or did not say.
  int status() const { return status_; }

 private:
  int status_;
};

/// How many processes a launcher says that it has started, and in which environment variable.
struct LaunchCount {
  const char* variable;
  long processes;
};
/// Nothing without a known launcher, and if POLYKOS_MPI is 0.
std::optional<LaunchCount> launch_count();

/// Whether `mpirun` or `srun` started this process as one of several, and POLYKOS_MPI is not 0.
bool is_one_of_several();

/// Null for a process on its own. Otherwise all the job's ranks: MPI starts at the first call,
/// unless the caller has started it, and then ends with the process. Throws UsageError if MPI
/// has fewer ranks than the launcher started, or if it starts without support for threads.
std::shared_ptr<Communicator> join_world();
/// Whether `join_world` has started MPI, which then lasts as long as the process.
bool owns_world();

struct Announcement {
  /// Whether this is the lowest rank with its message.
  bool should_print = true;
  /// Whether some ranks did not have that message.
  bool is_particular = false;
  int rank = 0;
};

/// Tells the other ranks that this one is about to exit with an error, and waits a while to hear
/// theirs. An empty message is for a rank that only follows another's failure.
Announcement announce_failure(int status, const std::string& message);

/// Such as "MPI 3.1 (Open MPI v4.1.4)", or "no MPI". It does not start MPI.
std::string mpi_library_version();

}  // namespace pk::detail
