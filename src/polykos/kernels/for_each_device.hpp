#pragma once

#include <algorithm>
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
  /// Its number in the group.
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

  ///@{
  /// The same in any dimension, and with the halo that the view reaches. They tell a device its
  /// box.
  template <class T, int Rank, class Layout>
  Rows own_indices(const View<T, Rank, Layout>& view, int dimension) const {
    if (dimension == detail::Internals::state(view).spec.split) return own_rows(view);
    const detail::BoxSide* side = side_of(view, dimension);
    return side != nullptr ? Rows{side->own_begin, side->own_end} : Rows{0, view.extent(dimension)};
  }
  template <class T, int Rank, class Layout>
  Rows indices(const View<T, Rank, Layout>& view, int dimension) const {
    if (dimension == detail::Internals::state(view).spec.split) return rows(view);
    const detail::BoxSide* side = side_of(view, dimension);
    return side != nullptr ? Rows{side->begin, side->end} : Rows{0, view.extent(dimension)};
  }
  ///@}

  /// The first element of its own rows. A halo lies before and after them, so that `data[-1]` is
  /// the neighbour's. Throws UsageError unless the array is split along its slowest dimension.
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

  /// The same for any split, with Kokkos::LayoutStride. It starts where `indices` do.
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
    Wanted layout = detail::kokkos_layout<Wanted>(view);
    Index corner = 0;
    for (int dimension = 0; dimension < Rank; ++dimension) {
      const Rows reach = indices(view, dimension);
      layout.dimension[dimension] = std::max<Index>(reach.size(), 0);
      corner += reach.begin * view.stride(dimension);
    }
    return ShardView<T, Rank, Wanted>(detail::bound_origin(view) + corner, layout);
  }

  template <class T, int Rank, class Layout>
  static const detail::BoxSide* side_of(const View<T, Rank, Layout>& view, int dimension) {
    return detail::SideInternals::side_of(view, detail::Internals::state(view),
                                          detail::require_dimension(dimension, Rank, "a view"));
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
    for (const DeviceId device : state.local_ids()) {
      const Segment segment{{device}, {}};
      std::map<std::uint64_t, Interval> owned;
      for (const Launch::Use& use : launch.uses()) {
        if (use.array != nullptr) owned[use.spec.resource] = use.array->box_on(device).rows();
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
