#pragma once

#include <memory>
#include <string>

#include <polykos/comm/ranks.hpp>

namespace pk::detail {

class Tracer;

/// Opens or joins the trace that `path` or the environment asks for, as `open_or_join` does. All
/// the ranks call it together, and write one file.
std::shared_ptr<Tracer> start_trace(const std::string& path, bool on_gpus, const Ranks& all);

}  // namespace pk::detail
