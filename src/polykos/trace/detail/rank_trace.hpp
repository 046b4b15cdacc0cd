#pragma once

#include <functional>
#include <optional>
#include <string>

#include <polykos/comm/ranks.hpp>
#include <polykos/trace/detail/events.hpp>
#include <polykos/trace/detail/shared_trace_file.hpp>

// What ranks settle before they trace. All of them make each of these calls together.
namespace pk::detail {

struct TraceRequest {
  std::string file;  ///< With any %p still in it; empty for none.
  bool lasts_to_exit = false;
  bool wants_folder = false;
};

/// The file is that of the lowest rank that names one, and a folder is wanted if any wants one: a
/// launcher may pass the environment to some machines only.
TraceRequest agree_on(const Ranks& ranks, const TraceRequest& own);

/// This process's place among the ranks and on their clock.
TraceRank locate(const Ranks& ranks);

/// Rank 0 makes the file. Throws WriteError on all ranks if it cannot.
TraceShare share_file(const Ranks& ranks, const TraceRank& own, const std::string& file,
                      bool is_timed);

/// Throws the first rank's WriteError on all of them.
void write_together(const Ranks& ranks, const std::function<void()>& action);

}  // namespace pk::detail
