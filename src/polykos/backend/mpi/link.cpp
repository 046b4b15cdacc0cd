#include <fmt/format.h>

#include <algorithm>
#include <forward_list>
#include <thread>
#include <utility>

#include <polykos/backend/mpi/link.hpp>
#include <polykos/backend/mpi/world.hpp>

namespace pk::detail::mpi {
namespace {

using namespace std::chrono_literals;

constexpr int exit_notice_tag = 0;
constexpr int roll_call_tag = 1;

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
  roll_rounds_ = halvings_of(rank_, size_);
  std::ranges::reverse(roll_rounds_);
  for (const Halving& round : roll_rounds_) {
    partners_.insert(round.from);
    partners_.insert(round.to.begin(), round.to.end());
  }
  for (int other = 0; is_small() && other < size_; ++other) {
    if (other != rank_) partners_.insert(other);
  }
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
  return roll_call_tag + 1 + tags_++ % (tags_that_every_mpi_has - roll_call_tag);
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

bool Link::is_small() const {
  constexpr int most_ranks = 8;
  return size_ <= most_ranks;
}

void Link::tell_partners(const ExitNotice& notice) {
  // Nobody waits for these sends, so their bytes stay until the process ends.
  static auto& said = *new std::forward_list<ExitNotice>;
  said.push_front(notice);
  has_passed_alarm_ |= notice.is_alarm();
  for (const int other : partners_) {
    MPI_Request request = MPI_REQUEST_NULL;
    if (MPI_Isend(&said.front(), sizeof(ExitNotice), MPI_BYTE, other, exit_notice_tag, handle_,
                  &request) == MPI_SUCCESS) {
      MPI_Request_free(&request);
    }
  }
}

void Link::listen() {
  for (;;) {
    int has_come = 0;
    MPI_Status status;
    MPI_Iprobe(MPI_ANY_SOURCE, exit_notice_tag, handle_, &has_come, &status);
    if (has_come == 0) return;
    ExitNotice notice;
    MPI_Recv(&notice, sizeof(notice), MPI_BYTE, status.MPI_SOURCE, exit_notice_tag, handle_,
             MPI_STATUS_IGNORE);
    Heard& heard =
        heard_.try_emplace(notice.rank, Heard{notice, Backoff::Clock::now()}).first->second;
    heard.notice.is_missed |= notice.is_missed;
    if (notice.is_alarm() && !is_small() && !has_passed_alarm_) tell_partners(notice);
  }
}

void Link::leave(ExitNotice notice) {
  const std::lock_guard lock(call_mutex());
  if (std::exchange(has_left_, true)) return;
  notice.rank = rank_;
  heard_[rank_] = {notice, Backoff::Clock::now()};
  tell_partners(notice);
}

bool Link::advance_roll_call() {
  if (roll_.empty()) roll_.assign(size_, heard_[rank_].notice);
  const auto start = [&](const auto& call, Interval half, int partner) {
    call(&roll_[half.begin], static_cast<int>(half.size() * sizeof(ExitNotice)), MPI_BYTE, partner,
         roll_call_tag, handle_, &roll_requests_.emplace_back(MPI_REQUEST_NULL));
  };
  for (;; roll_rounds_.pop_back()) {
    int are_done = 0;
    MPI_Testall(static_cast<int>(roll_requests_.size()), roll_requests_.data(), &are_done,
                MPI_STATUSES_IGNORE);
    if (are_done == 0) return false;
    if (roll_rounds_.empty()) return true;
    const Halving& round = roll_rounds_.back();
    start(MPI_Irecv, round.other, round.from);
    for (const int partner : round.to) start(MPI_Isend, round.own, partner);
  }
}

bool Link::have_all_left() {
  const std::lock_guard lock(call_mutex());
  listen();
  if (is_small()) return std::ssize(heard_) == size_;
  if (!advance_roll_call()) return false;
  for (const ExitNotice& notice : roll_) heard_.try_emplace(notice.rank, Heard{notice, {}});
  return true;
}

std::vector<Link::ExitNotice> Link::exit_notices() {
  const std::lock_guard lock(call_mutex());
  std::vector<ExitNotice> notices;
  notices.reserve(heard_.size());
  for (const auto& [rank, heard] : heard_) notices.push_back(heard.notice);
  return notices;
}

void Link::require_present(std::optional<int> awaited) {
  constexpr auto grace = 2s;
  const std::lock_guard lock(call_mutex());
  listen();
  // A failure is the better explanation, so it is looked for first.
  for (const bool wants_failure : {true, false}) {
    for (auto& [other, heard] : heard_) {
      ExitNotice& notice = heard.notice;
      if (other == rank_ || Backoff::Clock::now() < heard.at + grace) continue;
      if (wants_failure ? notice.status == 0 : notice.is_missed == 0 && other != awaited) continue;
      // Those who wait for this rank to relay that one's bytes must not wait either.
      if (!notice.is_alarm()) {
        notice.is_missed = 1;
        tell_partners(notice);
      }
      throw RankEnded(other, static_cast<int>(notice.status));
    }
  }
}

}  // namespace pk::detail::mpi
