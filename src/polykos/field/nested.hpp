#pragma once

#include <polykos/backend/execution_space.hpp>
#include <polykos/support/portability.hpp>

// The loops inside a team's kernel are Kokkos's own. These pass them on, so that a port may rename
// every `Kokkos::parallel_` at once. The packs make them lose to Kokkos's where both are visible.
namespace pk {
namespace detail {

/// What TeamThreadRange, ThreadVectorRange and TeamVectorRange give.
template <class Range>
concept NestedRange = requires(const Range& range) {
  range.end - range.start;
};

}  // namespace detail

template <detail::NestedRange Range, class Body, class... None>
POLYKOS_FUNCTION void parallel_for(const Range& range, const Body& body, const None&... none) {
  Kokkos::parallel_for(range, body, none...);
}

template <detail::NestedRange Range, class Body, class... Result>
POLYKOS_FUNCTION void parallel_reduce(const Range& range, const Body& body, Result&... result) {
  Kokkos::parallel_reduce(range, body, result...);
}

template <detail::NestedRange Range, class Body, class... Reducer>
POLYKOS_FUNCTION void parallel_reduce(const Range& range, const Body& body,
                                      const Reducer&... reducer) {
  Kokkos::parallel_reduce(range, body, reducer...);
}

template <detail::NestedRange Range, class Body, class... Total>
POLYKOS_FUNCTION void parallel_scan(const Range& range, const Body& body, Total&... total) {
  Kokkos::parallel_scan(range, body, total...);
}

}  // namespace pk
