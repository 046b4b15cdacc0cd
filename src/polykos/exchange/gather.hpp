#pragma once

#include <string>

#include <polykos/array/array.hpp>

namespace pk {
namespace detail {

/// Throws UsageError, naming the call, unless rows can go from `from` to `to` through one index for
/// each row of `indexed`, which is one of the two.
void require_indexed_copy(const std::string& call, const ArrayState& to, const ArrayState& from,
                          const ArrayState& indices, const ArrayState& indexed);
void gather(ArrayState& to, ArrayState& from, const ArrayState& indices);
/// The copies and kernels for the rows of near devices, once the arguments have been checked.
void emit_gather(ArrayState& to, ArrayState& from, const ArrayState& indices);
/// Copies the listed rows, which `to`'s device owns, to `to`.
void emit_pack(const std::string& label, const Region& to, const ArrayState& from,
               const Region& rows);

}  // namespace detail

/// Queues `to(i, ...) = from(indices(i), ...)` for every row of `to`, whichever device owns the
/// source. `indices` is split like `to`. An index out of range is a UsageError at the next wait.
/// Between ranks the host waits for the indices, and asks only the ranks that own the rows.
template <class T, int Rank, class Layout>
void gather(const Array<T, Rank, Layout>& to, const Array<T, Rank, Layout>& from,
            const Array<Index>& indices) {
  detail::gather(detail::state_of(to), detail::state_of(from), detail::state_of(indices));
}

}  // namespace pk
