#pragma once

#include <concepts>
#include <memory>

#include <polykos/array/array.hpp>
#include <polykos/array/ghost_view.hpp>
#include <polykos/exchange/detail/ghost_plan.hpp>

namespace pk {

/// A plan of which other devices' rows each device needs. It serves every array with the split that
/// it was made for, and is a handle, like Array.
class Ghosts {
 public:
  Ghosts() = default;

  /// Each device gets the rows of `rows` that its own part of `indices` names, such as a matrix's
  /// columns. Waits for the indices, and reads them again if the group is rebalanced. Throws
  /// UsageError, with its position and value, for an index out of range.
  template <std::integral I, int Rank, class Layout>
  Ghosts(const Split& rows, const Array<I, Rank, Layout>& indices)
      : state_(std::make_shared<detail::GhostPlan>(rows, detail::Internals::state(indices),
                                                   detail::index_reader<I>)) {}

  /// How many rows the device gets from others.
  Index count_on(DeviceId device) const {
    state().group().info(device);
    return state().ghost_count(device);
  }

  /// Reaches the device's own rows and its ghosts. Call `exchange_ghosts` after each change.
  template <class T, int Rank, class Layout>
  GhostView<T, Rank, Layout> read(const Array<T, Rank, Layout>& array) const {
    const detail::ArrayState& values = detail::state_of(array);
    return detail::Internals::make<GhostView<T, Rank, Layout>>(values.id(), state().id(),
                                                               values.shape());
  }

  /// For `scatter_add`, to the same rows.
  template <class T, int Rank, class Layout>
  ScatterView<T, Rank, Layout> add(const Array<T, Rank, Layout>& array) const {
    const detail::ArrayState& values = detail::state_of(array);
    return detail::Internals::make<ScatterView<T, Rank, Layout>>(values.id(), detail::Mode::add,
                                                                 values.shape(), state().id());
  }

 private:
  friend detail::Internals;
  detail::GhostPlan& state() const { return detail::require_state(state_); }

  detail::Handle<detail::GhostPlan> state_;
};

/// Queues the copies that bring the array's ghosts up to date, and moves nothing else.
template <class T, int Rank, class Layout>
void exchange_ghosts(const Array<T, Rank, Layout>& array, const Ghosts& plan) {
  detail::state_of(plan).exchange(detail::state_of(array));
}

}  // namespace pk
