#include <utility>

#include <polykos/repeat/step.hpp>

namespace pk::detail {
namespace {

thread_local const ScopedStepOffset* innermost = nullptr;

}  // namespace

ScopedStepOffset::ScopedStepOffset(Index offset)
    : offset_(offset), outer_(std::exchange(innermost, this)) {}

ScopedStepOffset::~ScopedStepOffset() { innermost = outer_; }

Index ScopedStepOffset::current_or(Index otherwise) {
  return innermost != nullptr ? innermost->offset_ : otherwise;
}

}  // namespace pk::detail
