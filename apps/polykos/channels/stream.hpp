#pragma once

#include <polykos/channels/result.hpp>
#include <polykos/runtime/group.hpp>

namespace pk::channels::detail {

/// Filters the signal in memory that does not depend on its length. Ranks share out the channels.
Result filter_dataset(const Group& group, const Signal& signal, const Taps& taps,
                      const Options& options);

}  // namespace pk::channels::detail
