#pragma once

#include <span>
#include <string>
#include <vector>

#include <polykos/array/array.hpp>
#include <polykos/array/replicated.hpp>
#include <polykos/exchange/detail/row_moves.hpp>

// The calls that move rows between devices. They queue copies and return.
namespace pk {
namespace detail {

/// Bytes that several devices want are one transfer, so that the staged route downloads them once.
void add_transfer(std::vector<Transfer>& transfers, const Region& from, const Region& to);
void move_rows(GroupState& group, const std::string& label, const Shards& to, const Shards& from,
               std::vector<RowMove> moves);
/// The trace shows `remark` after the array's name.
void exchange_halo(ArrayState& array, const char* remark = "");
/// Makes room for so many rows of halo, if there is less. Kernels still reach the declared width.
void deepen_halo(ArrayState& array, Index rows);
void all_gather(ArrayState& array);
void redistribute(ArrayState& array, std::span<const double> weights);
void redistribute(ArrayState& array, const Group& target, Partition partition);
void broadcast(ReplicatedState& to, const ArrayState& from, Index first_row);
void broadcast(ReplicatedState& table, DeviceId from);

}  // namespace detail

/// Brings the array's halos up to date, for `read_with_halo`. The next kernel that reads them
/// starts its interior at once, and its edges when they have arrived. Over boxes it waits for them.
template <class T, int Rank, class Layout>
void exchange_halo(const Array<T, Rank, Layout>& array) {
  detail::exchange_halo(detail::state_of(array));
}

/// Gives every device a copy of the whole array, for `read_all`. The first call allocates the
/// copies. From then on, a `parallel_for` that writes the array runs in chunks, and each chunk
/// leaves while the next is computed.
template <class T, int Rank, class Layout>
void all_gather(const Array<T, Rank, Layout>& array) {
  detail::all_gather(detail::state_of(array));
}

/// Splits the array again, with one weight for each device. Its handles, views and ranges stay
/// valid, and its halos become stale. It needs room for a second copy, and waits for the move.
/// Boxes keep their grid, and each layer of it gets the sum of its devices' weights.
template <class T, int Rank, class Layout>
void redistribute(const Array<T, Rank, Layout>& array, const std::vector<double>& weights) {
  detail::redistribute(detail::state_of(array), weights);
}

/// The same, to a given split, such as a matrix's rows.
template <class T, int Rank, class Layout>
void redistribute(const Array<T, Rank, Layout>& array, const Split& split) {
  detail::redistribute(detail::state_of(array), split.group(), detail::Internals::state(split));
}

/// Fills every copy of the table with whole rows of the array, from `first_row` on, in C order.
template <class T, int Rank, class Layout>
void broadcast(const Replicated<T>& to, const Array<T, Rank, Layout>& from, Index first_row) {
  detail::broadcast(detail::state_of(to), detail::state_of(from), first_row);
}

/// Makes every copy of the table equal to one device's, after `for_each_device` has written that.
template <class T>
void broadcast(const Replicated<T>& table, DeviceId from) {
  detail::broadcast(detail::state_of(table), from);
}

}  // namespace pk
