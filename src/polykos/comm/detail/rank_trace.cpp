#include <algorithm>
#include <optional>
#include <span>
#include <string_view>

#include <polykos/comm/detail/collectives.hpp>
#include <polykos/comm/detail/failure.hpp>
#include <polykos/comm/detail/rank_clock.hpp>
#include <polykos/comm/detail/rank_trace.hpp>
#include <polykos/trace/detail/trace.hpp>
#include <polykos/trace/detail/trace_writer.hpp>
#include <polykos/trace/detail/tracer.hpp>

namespace pk::detail {
namespace {

// Earlier than any event, even one of a tracer that was injected before the runtime started.
const std::int64_t program_start = trace_clock();

/// The file is that of the lowest rank that names one, and a folder is wanted if any wants one: a
/// launcher may pass the environment to some machines only.
TraceRequest agree_on(const Ranks& ranks, const TraceRequest& own) {
  struct Flags {
    bool names_file;
    bool lasts_to_exit;
    bool wants_folder;
  };
  const Flags all = ranks.all_reduce(
      Flags{!own.file.empty(), own.lasts_to_exit, own.wants_folder}, [](Flags lower, Flags higher) {
        Flags both = lower.names_file ? lower : higher;
        both.wants_folder = lower.wants_folder || higher.wants_folder;
        return both;
      });
  if (!all.names_file) return {{}, false, all.wants_folder};
  return {first_text(ranks, own.file), all.lasts_to_exit, all.wants_folder};
}

/// This process's place among the ranks and on their clock.
TraceRank locate(const Ranks& ranks) {
  const ClockOffset offset = measure_clock_offset(ranks);
  return {ranks.rank(), ranks.size(), first_text(ranks, host_name()), offset.ahead, offset.error};
}

/// Rank 0 makes the file.
TraceShare share_file(const Ranks& ranks, const TraceRank& own, const std::string& file,
                      bool is_timed) {
  const std::int64_t origin = ranks.all_reduce(program_start - own.clock_offset, std::ranges::min);
  const std::string header =
      first_text(ranks, own.rank == 0 ? trace_header(is_timed, origin, true) : "");
  together(ranks, [&] {
    if (own.rank == 0) SharedTraceFile::create(file, header, own.ranks);
  });
  return {own.rank, header, origin + own.clock_offset};
}

}  // namespace

std::shared_ptr<Tracer> start_trace(const std::string& path, bool on_gpus, const Ranks& all) {
  if (all.size() == 1) return open_or_join(request_for(path), {}, on_gpus);
  // So that the caller's count of messages stays its own.
  const Ranks ranks = all.duplicate();
  const TraceRequest request = agree_on(ranks, request_for(path));
  if (request.file.empty() && !request.wants_folder) return current_tracer();
  const TraceRank place = locate(ranks);
  std::optional<TraceShare> share;
  if (!request.file.empty() && request.file.find("%p") == std::string::npos) {
    share = share_file(ranks, place, request.file, on_gpus);
  }
  std::shared_ptr<Tracer> tracer;
  together(ranks, [&] { tracer = open_or_join(request, share, on_gpus); });
  if (tracer) tracer->describe_rank(place);
  return tracer;
}

}  // namespace pk::detail
