#pragma once

#include <polykos/io/checkpoint/file.hpp>

namespace pk::io::detail {

/// Runs `write` on rank 0, with a stream that joins every rank's `own` in the order of the ranks.
/// Their slabs come when asked for, so rank 0 holds one at a time. All ranks call it. It returns on
/// all once `write` has, and a failure anywhere is thrown everywhere.
void write_on_first_rank(const Ranks& ranks, const StreamItem& own,
                         const std::function<void(const StreamItem&)>& write);

}  // namespace pk::io::detail
