#pragma once

#include <string>

#include <polykos/array/array.hpp>
#include <polykos/array/kokkos_views.hpp>
#include <polykos/kernels/detail/launch.hpp>

namespace pk {

/// A plain Kokkos View of one device's part of an array. Its row 0 is the part's first row.
template <class T, int Rank = 1, class Layout = LayoutRight>
using ShardView = detail::PlainView<T, Rank, Layout>;

/// One device, as `for_each_device` hands it over.
class Device {
 public:
  DeviceId id() const { return id_; }
  /// Queue all work on this instance, and do not fence it.
  const ExecutionSpace& space() const { return space_; }

  /// The global rows that a captured view reaches here, halos included.
  template <class T, int Rank, class Layout>
  Rows rows(const View<T, Rank, Layout>& view) const {
    const detail::Binding& binding = detail::Internals::state(view);
    if (binding.origin == nullptr) detail::throw_unbound_view();
    return {binding.rows.begin, binding.rows.end};
  }

  /// Those rows, as a Kokkos View that is valid for work on `space()` queued in this call. Throws
  /// UsageError unless the array is split along its slowest dimension.
  template <class T, int Rank, class Layout>
  auto shard(const View<T, Rank, Layout>& view) const {
    if (!detail::is_gapless(view)) detail::throw_strided_view();
    return shard_as<typename detail::LayoutTraits<Layout>::Order>(view);
  }

  /// The same for any split, with Kokkos::LayoutStride.
  template <class T, int Rank, class Layout>
  auto strided_shard(const View<T, Rank, Layout>& view) const {
    return shard_as<Kokkos::LayoutStride>(view);
  }

 private:
  friend detail::Internals;
  Device(DeviceId device, const ExecutionSpace& instance) : id_(device), space_(instance) {}

  template <class Wanted, class T, int Rank, class Layout>
  ShardView<T, Rank, Wanted> shard_as(const View<T, Rank, Layout>& view) const {
    const Rows own = rows(view);
    const Index stride = view.stride(detail::Internals::state(view).spec.split);
    return ShardView<T, Rank, Wanted>(detail::bound_origin(view) + own.begin * stride,
                                      detail::kokkos_layout<Wanted>(view, own.size()));
  }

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
