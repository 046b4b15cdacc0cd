#pragma once

#include <string>

#include <polykos/array/array.hpp>
#include <polykos/array/kokkos_views.hpp>
#include <polykos/kernels/detail/launch.hpp>

namespace pk {

/// A plain Kokkos View of one device's part of an array. Its row 0 is the part's first row.
template <class T, int Rank = 1>
using ShardView = detail::PlainView<T, Rank>;

/// One device, as `for_each_device` hands it over.
class Device {
 public:
  DeviceId id() const { return id_; }
  /// Queue all work on this instance, and do not fence it.
  const ExecutionSpace& space() const { return space_; }

  /// The global rows that a captured view reaches here, halos included.
  template <class T, int Rank>
  Rows rows(const View<T, Rank>& view) const {
    const detail::Binding& binding = detail::Internals::state(view);
    if (binding.origin == nullptr) detail::throw_unbound_view();
    return {binding.rows.begin, binding.rows.end};
  }

  /// Those rows, as a Kokkos View that is valid for work on `space()` queued in this call.
  template <class T, int Rank>
  ShardView<T, Rank> shard(const View<T, Rank>& view) const {
    const Rows own = rows(view);
    Kokkos::LayoutRight layout;
    Index row_size = 1;
    for (int dimension = 0; dimension < Rank; ++dimension) {
      layout.dimension[dimension] = dimension == 0 ? own.size() : view.extent(dimension);
      if (dimension > 0) row_size *= view.extent(dimension);
    }
    T* first = reinterpret_cast<T*>(detail::Internals::state(view).origin) + own.begin * row_size;
    return ShardView<T, Rank>(first, layout);
  }

 private:
  friend detail::Internals;
  Device(DeviceId device, const ExecutionSpace& instance) : id_(device), space_(instance) {}

  DeviceId id_;
  const ExecutionSpace& space_;
};

/// Calls `function(device)` on the host for each device, with that device current, to queue plain
/// Kokkos, Kokkos Kernels or cuBLAS work. The function captures views by value, as a kernel does,
/// and its work is ordered by them. Inside `repeat`, what it queues is replayed, not the function.
template <class Function>
void for_each_device(const std::string& label, const Group& group, const Function& function) {
  using namespace detail;
  GroupState& state = *Internals::state(group);
  state.require_stoppable_step("calls for_each_device", label);
  const Launch launch(group, label, Launch::Kind::per_device, {}, AnyFunctor(function));
  for (const DeviceId device : state.ids()) {
    const Segment segment{{device}, {}};
    state.emit({segment.queue, label, launch.accesses(segment),
                Work([device, bound = launch.bind(function, segment)](const Space& space) {
                  // Copying is what gives a captured Step its number.
                  Function{bound}(Internals::make<Device>(device, instance_of(space)));
                })});
  }
  // As on a GPU, the function has run by the time this returns.
  if (state.is_simulated() && state.step() == nullptr) state.await_all();
}

}  // namespace pk
