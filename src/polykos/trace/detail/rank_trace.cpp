#include <algorithm>
#include <span>
#include <string_view>
#include <vector>

#include <polykos/comm/detail/rank_clock.hpp>
#include <polykos/support/error.hpp>
#include <polykos/trace/detail/rank_trace.hpp>
#include <polykos/trace/detail/trace_writer.hpp>

namespace pk::detail {
namespace {

// Earlier than any event, even one of a tracer that was injected before the runtime started.
const std::int64_t program_start = trace_clock();

std::string first_text(const Ranks& ranks, std::string_view own) {
  for (const Ranks::Bytes& text :
       ranks.all_to_all(std::vector(ranks.size(), std::as_bytes(std::span(own))))) {
    if (!text.empty()) return {reinterpret_cast<const char*>(text.data()), text.size()};
  }
  return {};
}

}  // namespace

TraceRequest agree_on(const Ranks& ranks, const TraceRequest& own) {
  struct Flags {
    bool names_file;
    bool lasts_to_exit;
    bool wants_folder;
  };
  const auto all = ranks.each(Flags{!own.file.empty(), own.lasts_to_exit, own.wants_folder});
  const bool wants_folder = std::ranges::any_of(all, &Flags::wants_folder);
  const auto first = std::ranges::find_if(all, &Flags::names_file);
  if (first == all.end()) return {{}, false, wants_folder};
  return {first_text(ranks, own.file), first->lasts_to_exit, wants_folder};
}

TraceRank locate(const Ranks& ranks) {
  const ClockOffset offset = measure_clock_offset(ranks);
  return {ranks.rank(), ranks.size(), first_text(ranks, host_name()), offset.ahead, offset.error};
}

TraceShare share_file(const Ranks& ranks, const TraceRank& own, const std::string& file,
                      bool is_timed) {
  const std::int64_t origin = std::ranges::min(ranks.each(program_start - own.clock_offset));
  const std::string header =
      first_text(ranks, own.rank == 0 ? trace_header(is_timed, origin, true) : "");
  write_together(ranks, [&] {
    if (own.rank == 0) SharedTraceFile::create(file, header, own.ranks);
  });
  return {own.rank, header, origin + own.clock_offset};
}

void write_together(const Ranks& ranks, const std::function<void()>& action) {
  std::string failure;
  try {
    action();
  } catch (const WriteError& error) {
    failure = error.what();
  }
  failure = first_text(ranks, failure);
  if (!failure.empty()) throw WriteError(failure);
}

}  // namespace pk::detail
