#include <fmt/format.h>

#include <utility>

#include <polykos/backend/mpi/world.hpp>
#include <polykos/comm/agreement.hpp>
#include <polykos/comm/detail/collectives.hpp>
#include <polykos/support/detail/error_kind.hpp>
#include <polykos/support/error.hpp>
#include <polykos/support/text.hpp>

namespace pk {
namespace {

std::string text_of_rank(const Ranks& ranks, int rank, std::string_view own) {
  return detail::first_text(ranks, ranks.rank() == rank ? own : "");
}

/// 0 unless the error is the news that another rank has failed.
int status_of_other_rank(const std::exception_ptr& error) {
  try {
    std::rethrow_exception(error);
  } catch (const detail::RankEnded& ended) {
    return ended.status();
  } catch (...) {
    return 0;
  }
}

}  // namespace

void require_same(const Ranks& ranks, std::string_view what, std::string_view value) {
  const std::string first = text_of_rank(ranks, 0, value);
  const int odd = ranks.all_reduce(value == first ? 0 : ranks.rank(), [](int lower, int higher) {
    return lower > 0 ? lower : higher;
  });
  if (odd == 0) return;
  const std::string subject = text_of_rank(ranks, 0, what);
  throw InputError(printable(fmt::format(
      "the ranks differ in {}: rank 0 has {}, and rank {} has {}; give all ranks the same", subject,
      first, odd, text_of_rank(ranks, odd, value))));
}

FailureReport report_failure(const std::exception_ptr& error, int status) {
  if (const int theirs = status_of_other_rank(error); theirs != 0) {
    detail::announce_failure(theirs, "");
    return {theirs, ""};
  }
  std::string message = detail::message_of(error);
  const detail::Announcement heard = detail::announce_failure(status, message);
  if (!heard.should_print) return {status, ""};
  if (heard.is_particular) message = fmt::format("rank {}: {}", heard.rank, message);
  return {status, std::move(message)};
}

}  // namespace pk
