#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include <polykos/array/detail/resource.hpp>
#include <polykos/repeat/detail/recorder.hpp>
#include <polykos/repeat/step.hpp>

namespace pk::detail {
namespace {

[[noreturn]] void refuse(const std::string& cause) {
  throw UsageError("a repeated step cannot be replayed: " + cause);
}

bool differ(const CapturedWords& first, const CapturedWords& second) {
  return !std::ranges::equal(first, second,
                             [](const auto& a, const auto& b) { return !a || !b || *a == *b; });
}

}  // namespace

Recording record(GroupState& group, StepContext context, const std::function<void()>& body) {
  context.recording.first_temporary = Resource::next_id();
  group.set_step(&context);
  try {
    body();
  } catch (...) {
    group.set_step(nullptr);
    throw;
  }
  group.set_step(nullptr);
  const auto kept = group.resources().lower_bound(context.recording.first_temporary);
  if (kept != group.resources().end()) {
    refuse(fmt::format("it keeps the new scalar '{}'; assign to a scalar from before the loop",
                       kept->second->name()));
  }
  return std::move(context.recording);
}

void require_same_step(const Recording& recorded, const Recording& later) {
  const std::size_t shared = std::min(recorded.calls.size(), later.calls.size());
  const auto same_arguments = [&](const Call::Argument& then, const Call::Argument& now) {
    return then.resource == now.resource ||
           (then.resource >= recorded.first_temporary && now.resource >= later.first_temporary);
  };
  constexpr const char* make_it_constant = "every step must make the same calls";
  for (std::size_t position = 0; position < shared; ++position) {
    const Call& then = recorded.calls[position];
    const Call& now = later.calls[position];
    if (then.label != now.label) {
      refuse(fmt::format("it calls '{}' in one step and '{}' in another; {}", then.label, now.label,
                         make_it_constant));
    }
    const auto [old_argument, new_argument] =
        std::ranges::mismatch(then.arguments, now.arguments, same_arguments);
    if (old_argument != then.arguments.end() && new_argument != now.arguments.end()) {
      refuse(
          fmt::format("'{}' gets '{}' in one step and '{}' in another; std::swap is the usual "
                      "cause, so write out both directions in one step instead",
                      then.label, old_argument->name, new_argument->name));
    }
    if (then.arguments.size() != now.arguments.size() || differ(then.words, now.words)) {
      refuse(
          fmt::format("'{}' uses a host value that changes between steps; use the step number "
                      "or a pk::Scalar for what varies",
                      then.label));
    }
  }
  if (recorded.calls.size() != later.calls.size()) {
    const auto& longer = recorded.calls.size() > shared ? recorded.calls : later.calls;
    refuse(fmt::format("it calls '{}' in some steps only; {}", longer[shared].label,
                       make_it_constant));
  }
}

std::vector<Operation> with_step_offset(std::vector<Operation> operations, Index offset) {
  // A Step takes the offset when it is copied: here if the work holds it, or else when that runs.
  const ScopedStepOffset copying(offset);
  for (Operation& operation : operations) {
    if (Work* work = std::get_if<Work>(&operation.action)) {
      *work = [offset, inner = *work](const Space& space) {
        const ScopedStepOffset scope(offset);
        inner(space);
      };
    }
  }
  return operations;
}

}  // namespace pk::detail
