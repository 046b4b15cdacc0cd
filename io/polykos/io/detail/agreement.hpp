#pragma once

#include <functional>
#include <string_view>

#include <polykos/comm/agreement.hpp>
#include <polykos/comm/detail/failure.hpp>

// Keeps ranks on one path, whatever each of them meets. All ranks make these calls together.
namespace pk::io::detail {

using pk::detail::Failure;
using pk::detail::together;

/// `together`, for work that only rank 0 does.
void on_first_rank(const Ranks& ranks, const std::function<void()>& work);

bool on_any_rank(const Ranks& ranks, bool own);
inline bool on_every_rank(const Ranks& ranks, bool own) { return !on_any_rank(ranks, !own); }
/// Whether all ranks give the same text.
bool is_alike_on(const Ranks& ranks, std::string_view text);

}  // namespace pk::io::detail
