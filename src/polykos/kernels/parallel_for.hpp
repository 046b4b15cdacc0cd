#pragma once

#include <string>

#include <polykos/kernels/detail/emit.hpp>
#include <polykos/kernels/detail/for_layout.hpp>
#include <polykos/kernels/detail/launch.hpp>
#include <polykos/kernels/detail/signature.hpp>

namespace pk {
namespace detail {

template <int Rank, class Functor>
struct ForKernel {
  /// The rows that a lane takes when there is work enough to fill the device that way.
  static constexpr int full_depth = Rank == 1 ? 4 : 8;
  /// Leaves a stencil registers enough to load all its rows at once.
  static constexpr int teams_per_sm = Rank == 1 ? 0 : 4;
  Functor functor;
  ForLayout layout;

  POLYKOS_FUNCTION void operator()(const Team& team) const {
    const Interval* along = layout.box.along;
    if constexpr (Rank == 1) {
      const Index first = along[0].begin + team.rank() * Team::size * layout.depth + team.lane();
      run_rows<Team::size>(first, Team::size);
    } else {
      const auto [block, in_plane] = Team::divide(team.rank(), layout.teams_in_plane);
      const int height = Team::size >> layout.width_bits;
      const int y = team.lane() >> layout.width_bits;
      const Index x = layout.first_column + (team.lane() - (y << layout.width_bits));
      if constexpr (Rank == 2) {
        // Equivalent ways to write these indices have cost 4%; run heat_vs_copy after a change.
        const Index j = x + (in_plane << layout.width_bits);
        if (j < along[1].begin || j >= along[1].end) return;
        run_rows<1>(along[0].begin + block * height * layout.depth + y, height, j);
      } else {
        const auto [down, across] = Team::divide(in_plane, layout.teams_across);
        const int stack = height >> layout.height_bits;
        const int z = y >> layout.height_bits;
        const Index j = along[1].begin + (down - z) * (1 << layout.height_bits) + y;
        const Index k = x + (across << layout.width_bits);
        if (j >= along[1].end || k < along[2].begin || k >= along[2].end) return;
        run_rows<1>(along[0].begin + block * stack * layout.depth + z, stack, j, k);
      }
    }
  }

  // The usual case has no test between its rows, so all their loads are issued together.
  template <int UsualStride, class... Columns>
  POLYKOS_FUNCTION void run_rows(Index first, int stride, Columns... columns) const {
    const Index end = layout.box.along[0].end;
    if (layout.depth == full_depth && stride == UsualStride &&
        first + (full_depth - 1) * UsualStride < end) {
      POLYKOS_UNROLL(full_depth)
      for (int row = 0; row < full_depth; ++row) functor(first + row * UsualStride, columns...);
      return;
    }
    POLYKOS_UNROLL(1)
    for (int row = 0; row < layout.depth && first + row * stride < end; ++row) {
      functor(first + row * stride, columns...);
    }
  }
};

template <int Rank, class Functor>
void emit_for(const Launch& launch, const Segment& segment, Box box, const Functor& functor) {
  box.along[0] = segment.rows;
  const int sms = launch.group().info(segment.queue.device).sms;
  const ForLayout layout =
      ForLayout::of(box, Rank, Team::size, ForKernel<Rank, Functor>::full_depth, sms);
  emit_teams(launch.group(), segment.queue, launch.label(), launch.accesses(segment), layout.teams,
             ForKernel<Rank, Functor>{launch.bind(functor, segment), layout});
}

template <class Functor>
struct SingleKernel {
  Functor functor;
  POLYKOS_FUNCTION void operator()(const Team& team) const {
    if (team.lane() == 0) functor();
  }
};

}  // namespace detail

/// Queues `functor(i)`, `functor(i, j)` or `functor(i, j, k)` for every index of the range. It runs
/// after the earlier work on the arrays whose views the functor holds.
template <int Rank, class Functor>
void parallel_for(const std::string& label, const Range<Rank>& range, const Functor& functor) {
  using detail::Launch;
  if constexpr (detail::is_for_functor<Functor, Rank>()) {
    const detail::Box& box = detail::Internals::state(range);
    const Launch launch(range.group(), label, Launch::Kind::split, box,
                        detail::AnyFunctor(functor));
    for (const DeviceId device : launch.group().ids()) {
      for (const detail::Segment& segment : launch.segments(device)) {
        detail::emit_for<Rank>(launch, segment, box, functor);
      }
    }
  }
}

/// Queues every `functor(i)` on every device. It may write Replicated tables.
template <class Functor>
void parallel_for(const std::string& label, const ReplicatedRange& range, const Functor& functor) {
  using detail::Launch;
  if constexpr (detail::is_for_functor<Functor, 1>()) {
    const detail::Box box = detail::box_of({range.count, 1, 1}, "a range");
    const Launch launch(range.group, label, Launch::Kind::replicated, box,
                        detail::AnyFunctor(functor));
    for (const DeviceId device : launch.group().ids()) {
      detail::emit_for<1>(launch, {{device}, box.along[0]}, box, functor);
    }
  }
}

/// Queues `functor()` once on every device. It may write scalars and Replicated tables.
template <class Functor>
void single(const std::string& label, const Group& group, const Functor& functor) {
  using detail::Launch;
  if constexpr (detail::is_for_functor<Functor, 0>()) {
    const Launch launch(group, label, Launch::Kind::replicated, {}, detail::AnyFunctor(functor));
    for (const DeviceId device : launch.group().ids()) {
      const detail::Segment segment{{device}, {}};
      detail::emit_teams(launch.group(), segment.queue, label, launch.accesses(segment), 1,
                         detail::SingleKernel<Functor>{launch.bind(functor, segment)});
    }
  }
}

}  // namespace pk
