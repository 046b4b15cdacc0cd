#pragma once

#include <cstdint>
#include <map>
#include <string>

#include <polykos/array/array.hpp>
#include <polykos/array/kokkos_views.hpp>
#include <polykos/kernels/detail/launch.hpp>
#include <polykos/runtime/default_group.hpp>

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

#ifdef KOKKOS_ENABLE_CUDA
  /// The stream of `space()`, for `__global__` kernels and CUDA's libraries.
  cudaStream_t stream() const { return space_.cuda_stream(); }
#endif

  /// The rows of a captured view or field that this device owns. `begin` is its global offset.
  template <class T, int Rank, class Layout>
  Rows own_rows(const View<T, Rank, Layout>& view) const {
    const auto found = owned_.find(detail::Internals::state(view).spec.resource);
    return found == owned_.end() ? rows(view) : Rows{found->second.begin, found->second.end};
  }

  /// The first element of those rows. A halo lies before and after them, so that `data[-1]` is the
  /// neighbour's. Throws UsageError unless the array is split along its slowest dimension.
  template <class T, int Rank, class Layout>
  T* data(const View<T, Rank, Layout>& view) const {
    if (!detail::is_gapless(view)) detail::throw_strided_view();
    const Index stride = view.stride(detail::Internals::state(view).spec.split);
    return detail::bound_origin(view) + own_rows(view).begin * stride;
  }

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
  /// By the number of the array.
  using Owned = std::map<std::uint64_t, detail::Interval>;
  Device(DeviceId device, const ExecutionSpace& instance, const Owned& owned)
      : id_(device), space_(instance), owned_(owned) {}

  template <class Wanted, class T, int Rank, class Layout>
  ShardView<T, Rank, Wanted> shard_as(const View<T, Rank, Layout>& view) const {
    const Rows own = rows(view);
    const Index stride = view.stride(detail::Internals::state(view).spec.split);
    return ShardView<T, Rank, Wanted>(detail::bound_origin(view) + own.begin * stride,
                                      detail::kokkos_layout<Wanted>(view, own.size()));
  }

  DeviceId id_;
  const ExecutionSpace& space_;
  const Owned& owned_;
};

/// Calls `function(device)` on the host for each device, with that device current, to queue plain
/// CUDA, Kokkos or cuBLAS work. The function captures views or fields by value, as a kernel does,
/// and its work is ordered by them. Inside `repeat`, what it queues is replayed, not the function.
template <class Function>
void for_each_device(const std::string& label, const Group& group, const Function& function) {
  using namespace detail;
  GroupState& state = *Internals::state(group);
  state.require_stoppable_step("calls for_each_device", label);
  {
    Launch launch(group, label, Launch::Kind::per_device, {}, AnyFunctor(function));
    for (const DeviceId device : state.ids()) {
      const Segment segment{{device}, {}};
      std::map<std::uint64_t, Interval> owned;
      for (const Launch::Use& use : launch.uses()) {
        if (use.array != nullptr) owned[use.spec.resource] = use.array->partition().rows_of(device);
      }
      state.emit({segment.queue, label, launch.accesses(segment),
                  Work([device, owned, bound = launch.bind(function, segment)](const Space& space) {
                    // Copying is what gives a captured Step its number.
                    Function{bound}(Internals::make<Device>(device, instance_of(space), owned));
                  })});
    }
  }
  // As on a GPU, the function has run by the time this returns.
  if (state.is_simulated() && state.step() == nullptr) state.await_all();
}

/// The same on the default group.
template <class Function>
void for_each_device(const std::string& label, const Function& function) {
  for_each_device(label, default_group(), function);
}

}  // namespace pk
