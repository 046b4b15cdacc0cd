#pragma once

#include <polykos/trace/detail/events.hpp>

namespace pk::detail {
class Tracer;
}

// Each thread's CUDA calls, held until the tracer's own thread writes them. A thread that gets too
// far ahead has its calls dropped and counted.
namespace pk::detail::cupti {

/// The event's texts must last for ever. A poll joins one just before it.
void log_call(const HostEvent& event, bool is_poll);
void write_logged_calls(Tracer& tracer);

}  // namespace pk::detail::cupti
