#pragma once

#include <cmath>

#include <polykos/resample/detail/tabulate.hpp>

namespace pk::detail {

template <class Functor>
concept WeighsBatches = requires(const Functor& functor, const Index (&items)[Functor::batch],
                                 Sample (&samples)[Functor::batch]) {
  functor(items, samples);
};

/// All that the kernel captures of the user's arrays.
template <class Functor>
struct WeighItems {
  Functor functor;
  View<double> log_weights;

  POLYKOS_FUNCTION void add(Index i, const Sample& sample, AnchoredSums& sums) const {
    const bool has_weight = std::fabs(sample.log_weight) < Extremes<double>::highest;
    log_weights(i) = has_weight ? sample.log_weight : no_weight;
    if (has_weight) sums.add(sample);
  }

  /// A lane's next items, from `first` on. The whole warp must call it.
  template <int Count>
  POLYKOS_FUNCTION void add_batch(Index first, AnchoredSums& sums) const {
    Index items[Count];
    Sample samples[Count];
    POLYKOS_UNROLL()
    for (int k = 0; k < Count; ++k) items[k] = first + Index{k} * Team::size;
    functor(items, samples);
    if (sums.add_if_near(samples)) {
      POLYKOS_UNROLL()
      for (int k = 0; k < Count; ++k) log_weights(items[k]) = samples[k].log_weight;
    } else {
      POLYKOS_UNROLL()
      for (int k = 0; k < Count; ++k) add(items[k], samples[k], sums);
    }
  }
};

/// Left alone, nvcc spends so many registers on a batch that only two teams share an SM.
template <class Functor>
constexpr int weighing_teams_per_sm() {
  if constexpr (WeighsBatches<Functor>) {
    return Functor::batch > 1 ? 3 : 0;
  } else {
    return 0;
  }
}

/// A team weighs a tile. Whether an item is part of a batch depends on its place there alone.
template <class Functor>
struct WeighKernel {
  static constexpr int teams_per_sm = weighing_teams_per_sm<Functor>();
  WeighItems<Functor> work;
  Tiling tiling;
  Index first_tile;
  /// Takes the sums from `first_tile` on. A lone device has none, and puts them in place.
  AnchoredSums* mailbox = nullptr;
  TileSums in_place{};

  POLYKOS_FUNCTION void operator()(const Team& team) const {
    const Index tile = first_tile + team.rank();
    Interval items = tiling.items_of(tile);
    AnchoredSums own;
    if constexpr (WeighsBatches<Functor>) {
      constexpr int span = Functor::batch * Team::size;
      POLYKOS_UNROLL(1)
      for (; items.begin + span <= items.end; items.begin += span) {
        work.template add_batch<Functor::batch>(items.begin + team.lane(), own);
      }
    }
    POLYKOS_UNROLL(1)
    for (Index i = items.begin + team.lane(); i < items.end; i += Team::size) {
      work.add(i, work.functor(i), own);
    }

    const JoinedSums sums(team, own);
    if (team.lane() != 0) return;
    if (mailbox != nullptr) {
      mailbox[team.rank()] = sums.all();
    } else {
      in_place.store(tile, sums.all());
    }
  }
};

}  // namespace pk::detail
