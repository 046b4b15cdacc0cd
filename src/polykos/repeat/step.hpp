#pragma once

#include <type_traits>

#include <polykos/array/view.hpp>

namespace pk {
namespace detail {

/// While one exists, each Step that this thread copies takes its offset. That lets one recording
/// serve every step of a graph, with no kernel between them to advance the counter.
class ScopedStepOffset {
 public:
  explicit ScopedStepOffset(Index offset);
  ~ScopedStepOffset();
  ScopedStepOffset(const ScopedStepOffset&) = delete;
  ScopedStepOffset& operator=(const ScopedStepOffset&) = delete;

  static Index current_or(Index otherwise);

 private:
  Index offset_;
  const ScopedStepOffset* outer_;
};

}  // namespace detail

/// The number of the step that `repeat` is on. A kernel captures it by value and calls it. The host
/// cannot read it, because the step's host code does not run when the step is replayed.
class Step {
 public:
  Step() = default;
  Step& operator=(const Step&) = default;
  POLYKOS_FUNCTION Step(const Step& other) : counter_(other.counter_), offset_(other.offset_) {
#if !POLYKOS_ON_GPU
    offset_ = detail::ScopedStepOffset::current_or(offset_);
#endif
  }

  /// In a kernel: the number.
  POLYKOS_FUNCTION Index operator()() const { return counter_() + offset_; }

  /// Does not compile, and says why.
  template <class Number>
  requires std::is_arithmetic_v<Number> POLYKOS_FUNCTION operator Number() const {
    static_assert(
        sizeof(Number) == 0,
        "the step's number stays on the devices; take a pk::Step, capture it in a kernel, "
        "and call it there: step()");
    return {};
  }

 private:
  friend detail::Internals;
  explicit Step(const View<const Index, 0>& counter) : counter_(counter) {}

  View<const Index, 0> counter_;
  Index offset_ = 0;
};

}  // namespace pk
