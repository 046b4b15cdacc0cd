#pragma once

#include <string>
#include <utility>
#include <vector>

#include <polykos/backend/kokkos/detail/grid_launch.hpp>
#include <polykos/kernels/detail/emit.hpp>
#include <polykos/kernels/detail/launch.hpp>
#include <polykos/kernels/detail/signature.hpp>

namespace pk {
namespace detail {

template <int Rank, bool IsMasked = false, class Functor>
void emit_for(const Launch& launch, const Segment& segment, const Functor& functor) {
  GroupState& group = launch.group();
  const DeviceId device = segment.queue.device;
  std::vector<Access> accesses = launch.accesses(segment);
  const GridRequest request{launch.grid_work(segment), launch.box().is_left, group.info(device).sms,
                            group.watch_stop_flag(device, accesses),
                            group.size() == 1 && group.step() == nullptr};
  Work work([label = launch.label(), request, bound = launch.bind(functor, segment)](
                const Space& space) { launch_grid<Rank, IsMasked>(space, label, request, bound); });
  if constexpr (IsMasked) work = launch.with_trials(segment, std::move(work));
  group.emit({segment.queue, launch.label(), std::move(accesses), std::move(work)});
}

template <int Rank, bool IsMasked = false, class Functor>
void emit_for(const Launch& launch, const Functor& functor) {
  for (const DeviceId device : launch.group().local_ids()) {
    for (const Segment& segment : launch.segments(device)) {
      emit_for<Rank, IsMasked>(launch, segment, functor);
    }
  }
}

template <class Functor>
struct SingleKernel {
  Functor functor;
  POLYKOS_FUNCTION void operator()(const Team& team) const {
    if (team.lane() == 0) functor();
  }
};

}  // namespace detail

/// Queues `functor(i)`, `functor(i, j)` and so on for every index of the range. It runs
/// after the earlier work on the arrays whose views the functor holds.
template <int Rank, class Functor>
void parallel_for(const std::string& label, const Range<Rank>& range, const Functor& functor) {
  using detail::Launch;
  if constexpr (detail::is_for_functor<Functor, Rank>()) {
    const detail::Box& box = detail::Internals::state(range);
    const Launch launch(range.group(), label, Launch::Kind::split, box,
                        detail::AnyFunctor(functor));
    launch.run(detail::key_of<Range<Rank>, Functor>,
               [&] { detail::emit_for<Rank>(launch, functor); });
  }
}

/// Queues every `functor(i)` on every device. It may write Replicated tables.
template <class Functor>
void parallel_for(const std::string& label, const ReplicatedRange& range, const Functor& functor) {
  using detail::Launch;
  if constexpr (detail::is_for_functor<Functor, 1>()) {
    const detail::Box box = detail::box_of({range.count}, "a range");
    const Launch launch(range.group, label, Launch::Kind::replicated, box,
                        detail::AnyFunctor(functor));
    launch.run(detail::key_of<ReplicatedRange, Functor>,
               [&] { detail::emit_for<1>(launch, functor); });
  }
}

/// Queues `functor()` once on every device. It may write scalars and Replicated tables.
template <class Functor>
void single(const std::string& label, const Group& group, const Functor& functor) {
  using detail::Launch;
  if constexpr (detail::is_for_functor<Functor, 0>()) {
    const Launch launch(group, label, Launch::Kind::replicated, {}, detail::AnyFunctor(functor));
    launch.run(detail::key_of<Functor>, [&] {
      for (const DeviceId device : launch.group().local_ids()) {
        const detail::Segment segment{{device}, {}};
        detail::emit_teams(launch.group(), segment.queue, label, launch.accesses(segment), 1,
                           detail::SingleKernel<Functor>{launch.bind(functor, segment)});
      }
    });
  }
}

}  // namespace pk
