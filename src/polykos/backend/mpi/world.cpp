// Starting and ending MPI.
#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <string_view>
#include <utility>

#include <polykos/backend/mpi/link.hpp>
#include <polykos/backend/mpi/world.hpp>

namespace pk::detail {
namespace {

using mpi::Link;

/// Set if we started MPI. It is never destroyed, because it is needed as the process exits.
std::shared_ptr<Link>* own_world = nullptr;
bool lacks_threads = false;
bool has_waited_for_others = false;

/// Sends its exit notice, and waits for the others': after a failure, only for a while. Returns
/// whether all have left.
bool leave_and_wait(Link& world, Link::ExitNotice notice) {
  constexpr std::chrono::seconds longest_wait(10);
  world.leave(notice);
  const bool is_first = !std::exchange(has_waited_for_others, true);
  for (const mpi::Backoff backoff; !world.have_all_left(); backoff.pause()) {
    if (notice.status != 0 && (!is_first || backoff.waited() > longest_wait)) return false;
  }
  return true;
}

// Only here is the exit status known, which tells a finished rank from a failed one.
void end_mpi(int status, void* /*unused*/) {
  int has_ended = 0;
  MPI_Finalized(&has_ended);
  if (has_ended != 0) return;
  std::fflush(nullptr);
  if (!leave_and_wait(**own_world, {status})) MPI_Abort(MPI_COMM_WORLD, status);
  MPI_Finalize();
}

void start_mpi() {
  int provided = 0;
  mpi::check(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided), "starting");
  lacks_threads = provided < MPI_THREAD_SERIALIZED;
  own_world = new std::shared_ptr(std::make_shared<Link>(MPI_COMM_WORLD));
  on_exit(end_mpi, nullptr);
  // A program that knows nothing of ranks would print each result once for each of them.
  if ((*own_world)->rank() != 0) {
    std::fflush(stdout);
    const int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
    dup2(nowhere, STDOUT_FILENO);
    close(nowhere);
  }
}

// Under another MPI's launcher, each process takes itself for the whole job.
void require_whole_job(const std::optional<LaunchCount>& count, int ranks) {
  if (!count || ranks >= count->processes) return;
  throw UsageError(
      fmt::format("the launcher started {} processes ({}), but {} joined only {}; use that MPI's "
                  "own launcher or "
                  "the right srun --mpi, or set POLYKOS_MPI=0 to run each process on its own",
                  count->processes, count->variable, mpi_library_version(), ranks));
}

}  // namespace

std::shared_ptr<Communicator> join_world() {
  int has_started = 0;
  int has_ended = 0;
  MPI_Initialized(&has_started);
  MPI_Finalized(&has_ended);
  if (has_ended != 0 || (has_started == 0 && !is_one_of_several())) return nullptr;
  const std::optional<LaunchCount> count = launch_count();
  if (has_started == 0) start_mpi();
  auto world = own_world != nullptr ? *own_world : std::make_shared<Link>(MPI_COMM_WORLD);
  require_whole_job(count, world->size());
  if (lacks_threads) {
    throw UsageError(fmt::format(
        "{} does not provide MPI_THREAD_SERIALIZED; use an MPI that was built with thread support",
        mpi_library_version()));
  }
  return mpi::make_communicator(std::move(world));
}

bool owns_world() { return own_world != nullptr; }

Announcement announce_failure(int status, const std::string& message) {
  if (own_world == nullptr) return {};
  Link& world = **own_world;
  const std::uint64_t hash = message.empty() ? 0 : std::hash<std::string>{}(message) | 1;
  const bool have_all_left = leave_and_wait(world, {status, hash});
  const std::vector<Link::ExitNotice> heard = world.exit_notices();
  const auto is_alike = [&](const Link::ExitNotice& other) { return other.message_hash == hash; };
  const auto first = std::ranges::find_if(heard, is_alike);
  return {hash != 0 && first != heard.end() && first->rank == world.rank(),
          !have_all_left || !std::ranges::all_of(heard, is_alike), world.rank()};
}

std::string mpi_library_version() {
  char library[MPI_MAX_LIBRARY_VERSION_STRING] = {};
  int length = 0;
  MPI_Get_library_version(library, &length);
  const std::string_view text(library);
  return fmt::format("MPI {}.{} ({})", MPI_VERSION, MPI_SUBVERSION,
                     text.substr(0, text.find_first_of(",\n")));
}

std::shared_ptr<Communicator> mpi::join(MPI_Comm communicator) {
  int has_started = 0;
  MPI_Initialized(&has_started);
  if (has_started == 0 || communicator == MPI_COMM_NULL) {
    throw UsageError("ranks_of needs a communicator that this process is in, after MPI_Init");
  }
  return make_communicator(std::make_shared<Link>(communicator));
}

}  // namespace pk::detail
