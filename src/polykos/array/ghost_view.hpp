#pragma once

#include <polykos/array/detail/ghost_table.hpp>
#include <polykos/array/view.hpp>

namespace pk {

/// Reads an array by global index: this device's rows, and the ghosts of one plan. Any other row is
/// a UsageError at the host's next wait.
template <class T, int Rank = 1>
class GhostView : public detail::Shaped<Rank> {
 public:
  using value_type = const T;

  GhostView() = default;

  template <class... Columns>
  POLYKOS_FUNCTION detail::Loaded<T> operator()(Index i, Columns... columns) const {
    static_assert(sizeof...(Columns) + 1 == Rank, "a view takes one index for each dimension");
    const std::byte* origin = own_.origin;
    if (i < own_.rows.begin || i >= own_.rows.end) {
      const Index slot = detail::find_ghost(table_, i);
      if (slot < 0) return *static_cast<const T*>(own_.reject(0, i, own_.rows));
      origin = ghosts_.origin;
      i = slot;
    }
    if (void* sink = this->check_columns(own_, columns...)) return *static_cast<const T*>(sink);
    return detail::load_read_only(reinterpret_cast<const T*>(origin) + this->offset(i, columns...));
  }

 private:
  friend detail::Internals;

  GhostView(std::uint64_t array, std::uint64_t plan, const detail::Extents& extents)
      : detail::Shaped<Rank>(extents),
        own_({array, plan, detail::Mode::read_shard}),
        ghosts_({array, plan, detail::Mode::read_ghosts}),
        table_({plan}) {}

  detail::SelfBinding own_;
  detail::SelfBinding ghosts_;
  detail::SelfBinding table_;
};

}  // namespace pk
