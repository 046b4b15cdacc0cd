#pragma once

#include <functional>
#include <type_traits>

#include <polykos/kernels/scalar.hpp>
#include <polykos/repeat/repeat_options.hpp>

namespace pk {
namespace detail {

template <class Body>
decltype(auto) call_body(Body& body, const Step& step) {
  if constexpr (std::is_invocable_v<Body&, const Step&>) {
    return body(step);
  } else {
    return body();
  }
}

}  // namespace detail

/// Runs `count` steps, and returns how many ran: fewer only if the hook stops the loop. The body,
/// `body()` or `body(step)`, is called a few times to record the step, and the recording is
/// replayed as a CUDA graph. The host waits for nothing.
///
/// So every step must make the same calls, with the same arrays and host values. What may vary is
/// the step number and what is on the devices. A step that breaks this rule, waits for a value, or
/// allocates an array gets a UsageError that says so.
template <class Body>
Index repeat(const Group& group, Index count, Body&& body, const RepeatOptions& options = {}) {
  return detail::run_loop(
      group, count, false, [&](const Step& step) { detail::call_body(body, step); }, options);
}

/// Within a step of `repeat_until`: if the condition holds, no later kernel of the loop runs.
inline void stop_if(const Scalar<bool>& condition) { detail::stop_if(detail::state_of(condition)); }

/// Like `repeat`, but the body returns a `Scalar<bool>`, or calls `stop_if`, to end the loop. The
/// devices decide that themselves, so they do not stall, and the last step is the same for any
/// device count. Waits for the end, and returns how many steps started, at most `limit`.
template <class Body>
Index repeat_until(const Group& group, Index limit, Body&& body,
                   const RepeatOptions& options = {}) {
  const auto step_and_test = [&](const Step& step) {
    if constexpr (std::is_void_v<decltype(detail::call_body(body, step))>) {
      detail::call_body(body, step);
    } else {
      stop_if(detail::call_body(body, step));
    }
  };
  return detail::run_loop(group, limit, true, step_and_test, options);
}

}  // namespace pk
