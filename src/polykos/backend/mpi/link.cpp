#include <fmt/format.h>

#include <algorithm>
#include <forward_list>
#include <thread>

#include <polykos/backend/mpi/link.hpp>
#include <polykos/backend/mpi/world.hpp>

namespace pk::detail::mpi {
namespace {

using namespace std::chrono_literals;

constexpr int exit_notice_tag = 0;

}  // namespace

std::mutex& call_mutex() {
  static std::mutex mutex;
  return mutex;
}

void check(int code, const char* action) {
  if (code == MPI_SUCCESS) return;
  char text[MPI_MAX_ERROR_STRING] = {};
  int length = 0;
  MPI_Error_string(code, text, &length);
  throw DeviceError(fmt::format("MPI failed while {}: {}", action, text));
}

void Backoff::pause() const {
  const auto so_far = waited();
  if (so_far > 20ms) {
    std::this_thread::sleep_for(100us);
  } else if (so_far > 100us) {
    std::this_thread::yield();
  }
}

Link::Link(MPI_Comm original) {
  const std::lock_guard lock(call_mutex());
  MPI_Query_thread(&thread_level_);
  require_permitted_thread();
  check(MPI_Comm_dup(original, &handle_), "duplicating a communicator");
  MPI_Comm_set_errhandler(handle_, MPI_ERRORS_RETURN);
  MPI_Comm_rank(handle_, &rank_);
  MPI_Comm_size(handle_, &size_);
  exit_notices_.resize(size_);
  heard_at_.resize(size_);
}

// The duplicate is not freed: a notice that nobody received could then reach its successor.
Link::~Link() {
  int has_ended = 0;
  MPI_Finalized(&has_ended);
  if (has_ended == 0) leave({});
}

int Link::next_tag() {
  constexpr int tags_that_every_mpi_has = 32767;
  const std::lock_guard lock(call_mutex());
  return 1 + tags_++ % tags_that_every_mpi_has;
}

void Link::require_permitted_thread() const {
  if (thread_level_ >= MPI_THREAD_SERIALIZED) return;
  int is_main = 0;
  MPI_Is_thread_main(&is_main);
  if (is_main != 0) return;
  throw UsageError(
      "MPI was started for one thread, and another now has a message to pass; start it with "
      "MPI_Init_thread and at least MPI_THREAD_SERIALIZED");
}

void Link::leave(ExitNotice notice) {
  // Nobody waits for these sends, so their bytes stay until the process ends.
  static auto& said = *new std::forward_list<ExitNotice>;
  const std::lock_guard lock(call_mutex());
  if (exit_notices_[rank_]) return;
  exit_notices_[rank_] = said.emplace_front(notice);
  for (int other = 0; other < size_; ++other) {
    MPI_Request request = MPI_REQUEST_NULL;
    if (other != rank_ && MPI_Isend(&said.front(), sizeof(ExitNotice), MPI_BYTE, other,
                                    exit_notice_tag, handle_, &request) == MPI_SUCCESS) {
      MPI_Request_free(&request);
    }
  }
}

std::vector<std::optional<Link::ExitNotice>> Link::exit_notices() {
  const std::lock_guard lock(call_mutex());
  for (;;) {
    int has_come = 0;
    MPI_Status status;
    MPI_Iprobe(MPI_ANY_SOURCE, exit_notice_tag, handle_, &has_come, &status);
    if (has_come == 0) return exit_notices_;
    MPI_Recv(&exit_notices_[status.MPI_SOURCE].emplace(), sizeof(ExitNotice), MPI_BYTE,
             status.MPI_SOURCE, exit_notice_tag, handle_, MPI_STATUS_IGNORE);
    heard_at_[status.MPI_SOURCE] = Backoff::Clock::now();
  }
}

void Link::require_present(const std::vector<int>& awaited) {
  constexpr auto grace = 2s;
  const auto heard = exit_notices();
  const std::lock_guard lock(call_mutex());
  // A failure is the better explanation, so it is looked for first.
  for (const bool wants_failure : {true, false}) {
    for (int other = 0; other < size_; ++other) {
      if (other == rank_ || !heard[other] || Backoff::Clock::now() < heard_at_[other] + grace) {
        continue;
      }
      if (wants_failure ? heard[other]->status != 0 : std::ranges::count(awaited, other) > 0) {
        throw RankEnded(other, static_cast<int>(heard[other]->status));
      }
    }
  }
}

}  // namespace pk::detail::mpi
