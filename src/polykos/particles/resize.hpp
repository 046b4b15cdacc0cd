#pragma once

#include <polykos/array/array.hpp>
#include <polykos/particles/detail/resizing.hpp>

// Arrays that change their number of rows. An array stays the same array: its handles and views
// remain valid, though a view keeps the extents that it was taken with. Its rows are then split by
// the group's balance, and its halos, replicas and ghosts are stale. No step of `repeat` may change
// a row count; its hook may. Boxes, a RowMap's arrays, and Flat or Blocks fields are refused.
namespace pk {

/// Gives the array so many rows. It keeps those that it had, and new ones are zero. An array that
/// outgrows its memory gets a quarter more than it needs, and none gives memory back, so only a
/// call that allocates waits. If that fails, MemoryError leaves the array as it was.
///
/// For a field, pass its `array()`. Every copy of the field then has the new extent, whereas
/// `resize(field, rows)` gives that one handle new memory, as in Kokkos.
template <class T, int Rank, class Layout>
void resize(const Array<T, Rank, Layout>& array, Index rows) {
  detail::resize(detail::state_of(array), rows);
}

/// Makes room for the array to have up to so many rows, and to be resized, sorted and selected from
/// without an allocation. Its values stay, and its halos become stale.
template <class T, int Rank, class Layout>
void reserve(const Array<T, Rank, Layout>& array, Index rows) {
  detail::reserve(detail::state_of(array), rows);
}

}  // namespace pk
