#pragma once

#include <memory>

#include <polykos/particles/detail/as_array.hpp>
#include <polykos/particles/detail/sorting.hpp>

namespace pk {

/// The order that a sort found, for `permute`. It is a handle, like Array, and takes 8 bytes a row.
/// Sorting into it again reuses its memory.
class Permutation {
 public:
  /// The rows that it orders, or 0 before a sort.
  Index size() const { return state_ && state_->partition ? state_->partition->rows() : 0; }

 private:
  friend detail::Internals;
  template <detail::ArrayOrField Keys, class... Arrays>
  friend void sort_by_key(Permutation&, const Keys&, const Arrays&...);

  detail::Handle<detail::PermutationState> state_;
};

/// Sorts the keys in ascending order, and the rows of the other arrays with them, as
/// `std::stable_sort` would on the whole arrays. All have one split, which stays; only rows that
/// change device travel. Empty arrays stay empty. Any of them may be a field, and none may be
/// boxes.
///
/// Keys are numbers of 4 or 8 bytes. Zeros of both signs are equal, and come out as +0. NaNs are
/// equal too, and come out last, as the quiet NaN.
///
/// With several devices, the host waits while they agree where to cut. No step of `repeat` may
/// sort; its hook may. A device needs at most 2.5 times its share of the arrays, unless the keys
/// carry only a few bytes: 1 to 7 a row, other than one array of 4. If memory runs out, MemoryError
/// leaves all the arrays as they were. A device can have fewer than 2^31 rows.
template <detail::ArrayOrField Keys, class... Arrays>
void sort_by_key(const Keys& keys, const Arrays&... arrays) {
  detail::sort_by_key(detail::changed_states(keys, arrays...),
                      detail::key_type_of<detail::AsArray<Keys>>(), nullptr);
}

/// The same, and keeps the order that it found.
template <detail::ArrayOrField Keys, class... Arrays>
void sort_by_key(Permutation& order, const Keys& keys, const Arrays&... arrays) {
  if (!order.state_) {
    order.state_ = std::make_shared<detail::PermutationState>(keys.group());
  }
  detail::sort_by_key(detail::changed_states(keys, arrays...),
                      detail::key_type_of<detail::AsArray<Keys>>(), order.state_.get());
}

/// Moves the rows of these arrays as the sort moved those of its keys, whose split they need. It
/// does not wait, and a step of `repeat` may call it.
template <detail::ArrayOrField First, class... Arrays>
void permute(const Permutation& order, const First& array, const Arrays&... more) {
  detail::permute(detail::Internals::state(order).get(), detail::changed_states(array, more...));
}

}  // namespace pk
