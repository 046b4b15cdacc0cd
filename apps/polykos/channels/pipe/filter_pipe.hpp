#pragma once

#include <filesystem>

#include <polykos/channels/pipe/input.hpp>
#include <polykos/channels/result.hpp>
#include <polykos/runtime/group.hpp>

namespace pk::channels::detail {

struct PipeOptions : Options {
  /// Where `output` goes. Its datasets need a length, so the results wait beside it until the end.
  std::filesystem::path output_path{};
  /// If not empty, it gets the filtered frames as they are done, as text if the input is.
  std::function<void(std::string_view)> pass_on{};
};

/// Filters each block as soon as it has arrived, in memory that does not grow. A resumed run must
/// get the stream again from its start. The group must have one rank.
Result filter_pipe(const Group& group, PipeInput& input, const Taps& taps,
                   const PipeOptions& options);

}  // namespace pk::channels::detail
