#include <fmt/format.h>

#include <utility>
#include <vector>

#include <polykos/backend/mpi/world.hpp>
#include <polykos/comm/agreement.hpp>
#include <polykos/support/detail/error_kind.hpp>
#include <polykos/support/error.hpp>
#include <polykos/support/text.hpp>

namespace pk {
namespace {

std::vector<std::string> texts_of_ranks(const Ranks& ranks, std::string_view own) {
  std::vector<std::string> texts;
  for (const Ranks::Bytes& text :
       ranks.all_to_all(std::vector(ranks.size(), std::as_bytes(std::span(own))))) {
    texts.emplace_back(reinterpret_cast<const char*>(text.data()), text.size());
  }
  return texts;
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
  const std::vector<std::string> values = texts_of_ranks(ranks, value);
  for (int rank = 1; rank < ranks.size(); ++rank) {
    if (values[rank] == values[0]) continue;
    throw InputError(printable(fmt::format(
        "the ranks differ in {}: rank 0 has {}, and rank {} has {}; give all ranks the same",
        texts_of_ranks(ranks, what).front(), values[0], rank, values[rank])));
  }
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
