#pragma once

#include <polykos/array/detail/ghost_table.hpp>
#include <polykos/array/view.hpp>

namespace pk {

/// Reads an array by global index: this device's rows, and the ghosts of one plan. Any other row is
/// a UsageError at the host's next wait.
template <class T, int Rank = 1, class Layout = LayoutRight>
class GhostView : public detail::Shaped<Rank, Layout> {
  using Base = detail::Shaped<Rank, Layout>;
  using Point = typename Base::Point;

 public:
  /// The type of an element, which it only reads.
  using value_type = const T;

  GhostView() = default;
  GhostView& operator=(const GhostView&) = default;
  POLYKOS_FUNCTION GhostView(const GhostView& other)
      : Base(other),
        own_(other.own_),
        ghosts_(other.ghosts_),
        table_(other.table_),
        own_strides_(other.own_strides_),
        ghost_strides_(other.ghost_strides_) {
#if !POLYKOS_ON_GPU
    own_strides_ = this->shard_strides(own_);
#endif
  }

  /// The value with these global indices.
  template <class... Columns>
  POLYKOS_FUNCTION detail::Loaded<T> operator()(Index i, Columns... columns) const {
    static_assert(sizeof...(Columns) + 1 == Rank, "a view takes one index for each dimension");
    const Point point{{i, static_cast<Index>(columns)...}};
    const Index row = point.along(own_.spec.split);
    const std::byte* origin = own_.origin;
    Index offset = Base::offset(point, own_strides_);
    if (row < own_.rows.begin || row >= own_.rows.end) {
      const Index slot = detail::find_ghost(table_, row);
      if (slot < 0) {
        return *static_cast<const T*>(own_.reject(detail::IndexReport::row, row, own_.rows));
      }
      origin = ghosts_.origin;
      offset = Base::packed_offset(point, ghost_strides_, own_.spec.split, slot);
    }
    if (void* sink = this->check_columns(own_, point)) return *static_cast<const T*>(sink);
    return detail::load_read_only(reinterpret_cast<const T*>(origin) + offset);
  }

 private:
  friend detail::Internals;

  GhostView(std::uint64_t array, std::uint64_t plan, const detail::ArrayShape& shape)
      : Base(shape.extents),
        own_({array, plan, detail::Mode::read_shard, false, static_cast<std::int8_t>(shape.split)}),
        ghosts_({array, plan, detail::Mode::read_ghosts}),
        table_({plan}),
        ghost_strides_(Base::packed_strides(shape)) {}

  detail::SelfBinding own_;
  detail::SelfBinding ghosts_;
  detail::SelfBinding table_;
  Point own_strides_;
  Point ghost_strides_;
};

}  // namespace pk
