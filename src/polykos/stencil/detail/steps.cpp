// How a call's steps are dealt out to passes.
#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include <polykos/repeat/balance.hpp>
#include <polykos/stencil/detail/passes.hpp>

namespace pk::detail {
namespace {

class Stepper {
  using Look = Passes::Look;

 public:
  explicit Stepper(const StencilCall& call)
      : call_(call), group_(call.arrays.front()->group()), plan_(plan_of(call)) {
    result_.depth = plan_.depth;
  }

  StencilResult run() {
    // The first pass loads the kernel, which a timing may not include.
    if (wants_timing()) take(plan_.depth);
    while (wants_timing() && left() > 0) {
      --call_.group().steps_to_measure();
      measure_balance(group_, [&] { take(plan_.depth); });
    }
    take(left());
    return result_;
  }

 private:
  Index left() const { return is_settled_ ? 0 : call_.options.steps - result_.steps; }

  bool wants_timing() const {
    GroupState& group = call_.group();
    return group.steps_to_measure() > 0 && !group.is_timing() && group.step() == nullptr;
  }

  /// Leaves the result in the arrays themselves.
  void take(Index most) {
    const Passes passes(call_, plan_);
    const Index count = std::min(most, left());
    const bool is_in_spare =
        call_.options.tolerance ? take_until_settled(passes, count) : take_all(passes, count);
    if (is_in_spare) passes.copy_back_from_spare();
  }

  void note_largest(const Findings& found) {
    const auto largest = std::bit_cast<double>(found.largest);
    if (!std::isnan(largest)) result_.largest_change = largest;
  }

  bool take_all(const Passes& passes, Index count) {
    // A graph joins the devices at its ends, so it should hold several passes.
    constexpr std::size_t passes_at_once = 8;
    const bool is_measured = call_.options.measures_change && count > 0 && count == left();
    result_.steps += count;
    // An even number of passes ends in the arrays themselves. Only the last few are less deep.
    Index rest = std::min(count, 2 * divide_up(count, Index{2} * plan_.depth));
    bool is_in_spare = false;
    std::vector<Passes::Request> requests;
    for (; rest > 0; --rest, is_in_spare = !is_in_spare) {
      const auto depth = static_cast<int>(
          rest > 2 ? std::min<Index>(plan_.depth, count - (rest - 1)) : divide_up(count, rest));
      count -= depth;
      requests.push_back(
          {depth, is_in_spare, is_measured && rest == 1 ? Look::last_step : Look::nowhere});
      if (requests.size() == passes_at_once || rest == 1) passes.queue(std::exchange(requests, {}));
    }
    if (is_measured) note_largest(passes.findings());
    return is_in_spare;
  }

  // A pass leaves its input alone, so one that is in doubt, or has gone too far, is taken again.
  bool take_until_settled(const Passes& passes, Index count) {
    bool is_in_spare = false;
    for (; count > 0 && !is_settled_; is_in_spare = !is_in_spare) {
      int depth = static_cast<int>(std::min<Index>(count, plan_.depth));
      Findings found;
      const auto unsettled_steps = [&](Look look) {
        passes.queue({{depth, is_in_spare, look}});
        found = passes.findings();
        return std::countr_one(found.unsettled);
      };
      if (trusts_samples_) {
        trusts_samples_ =
            unsettled_steps(depth == left() ? Look::last_step : Look::sample) == depth;
      }
      if (const int unsettled = trusts_samples_ ? depth : unsettled_steps(Look::everywhere);
          unsettled < depth) {
        is_settled_ = true;
        if (std::exchange(depth, unsettled + 1) > unsettled + 1) unsettled_steps(Look::last_step);
      }
      result_.steps += depth;
      count -= depth;
      if (left() == 0) note_largest(found);
    }
    return is_in_spare;
  }

  const StencilCall& call_;
  const Group& group_;
  StencilPlan plan_;
  StencilResult result_;
  bool is_settled_ = false;
  bool trusts_samples_ = true;
};

bool has_cells_to_update(const StencilCall& call) {
  for (int dimension = 0; dimension < call.shape().rank; ++dimension) {
    const int kept = call.is_periodic(dimension) ? 0 : 2 * call.radius();
    if (call.shape().extents[dimension] <= kept) return false;
  }
  return true;
}

}  // namespace

StencilResult take_steps(const StencilCall& call) {
  require_valid(call);
  const StencilOptions& options = call.options;
  Call noted{call.label, {}, {options.steps, options.depth}};
  for (const ArrayState* array : call.arrays) noted.arguments.push_back(array->as_argument());
  for (const Ends ends : options.ends) noted.words.emplace_back(static_cast<int>(ends));
  call.group().note(std::move(noted));
  if (has_cells_to_update(call)) return Stepper(call).run();
  StencilResult result{options.tolerance ? std::min<Index>(options.steps, 1) : options.steps};
  if (call.is_measured() && options.steps > 0) result.largest_change = 0;
  return result;
}

}  // namespace pk::detail
