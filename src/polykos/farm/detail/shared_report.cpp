#include <algorithm>
#include <string>
#include <vector>

#include <polykos/farm/detail/shared_report.hpp>
#include <polykos/support/detail/error_kind.hpp>

namespace pk::detail {

void share_report(const Ranks& ranks, FarmReport& report) {
  struct Totals {
    Index stored;
    Index interrupted;
  };
  struct Record {
    Index task;
    Index length;
    int rank;
    ErrorKind kind;
  };
  const std::vector<Totals> totals = ranks.each(Totals{report.stored, report.interrupted ? 1 : 0});
  report.stored = 0;
  for (const Totals& theirs : totals) report.stored += theirs.stored;
  report.interrupted = std::ranges::count(totals, 1, &Totals::interrupted) > 0;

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
