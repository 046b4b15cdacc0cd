#include <algorithm>
#include <functional>
#include <string>
#include <vector>

#include <polykos/farm/detail/shared_report.hpp>
#include <polykos/support/detail/error_kind.hpp>

namespace pk::detail {

void share_report(const Ranks& ranks, FarmReport& report) {
  struct Record {
    Index task;
    Index length;
    int rank;
    ErrorKind kind;
  };
  report.stored = ranks.all_reduce(report.stored, std::plus());
  report.interrupted = ranks.all_reduce(report.interrupted, std::logical_or());

  std::vector<Record> records;
  std::string own_text;
  for (const auto& [task, message, error] : report.failures) {
    records.push_back({task, std::ssize(message), ranks.rank(), kind_of(error)});
    own_text += message;
  }
  const std::vector<char> text = ranks.all_gather<char>(own_text);
  auto next = text.begin();
  for (const auto& [task, length, rank, kind] : ranks.all_gather<Record>(records)) {
    const std::string message(next, next + length);
    next += length;
    if (rank != ranks.rank()) report.failures.push_back({task, message, error_of(kind, message)});
  }
  // Stable, so that a rank throws its own fatal error rather than another's.
  std::ranges::stable_sort(report.failures, {}, &FarmReport::Failure::task);
}

}  // namespace pk::detail
