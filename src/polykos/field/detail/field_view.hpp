#pragma once

#include <cstddef>
#include <cstring>
#include <type_traits>

#include <polykos/array/kokkos_views.hpp>
#include <polykos/array/scatter_view.hpp>
#include <polykos/field/detail/field_state.hpp>
#include <polykos/field/detail/poison.hpp>

// How a kernel reaches the elements of a field.
namespace pk::detail {

/// On a simulated device, gives an element the value that the present trial asks for.
template <class T>
void write_stand_in(T& element, const IndexReport& report) {
  using Plain = std::remove_const_t<T>;
  void* bytes = const_cast<Plain*>(&element);
  const bool is_high = report.stand_in == IndexReport::StandIn::high;
  if (report.stand_in == IndexReport::StandIn::poison) {
    write_poison(bytes, sizeof(T));
  } else if constexpr (std::is_floating_point_v<T>) {
    *static_cast<Plain*>(bytes) = is_high ? Plain{1e30F} : Plain{-1e30F};
  } else if constexpr (std::is_integral_v<T>) {
    // Small enough to be the length of a loop.
    *static_cast<Plain*>(bytes) = static_cast<Plain>(is_high ? 30'079 : 0);
  } else {
    std::memset(bytes, is_high ? 0x41 : 0, sizeof(T));
  }
}

/// Stands in for an element that a masked kernel's device lacks.
template <class T>
POLYKOS_FUNCTION T& ignored_element([[maybe_unused]] const Binding& binding) {
#if POLYKOS_ON_GPU
  alignas(T) static char bytes[sizeof(T)];
#else
  alignas(T) static thread_local char bytes[sizeof(T)];
  write_stand_in(*reinterpret_cast<T*>(bytes), *binding.report);
#endif
  return *reinterpret_cast<T*>(bytes);
}

/// Unlike a read view, it gives references, and allows that the kernel also writes the elements.
template <class T, int Rank, class Layout>
class FieldView : public View<T, Rank, Layout> {
  using Base = View<T, Rank, Layout>;
  using Point = typename Base::Point;
  static constexpr Mode mode = std::is_const_v<T> ? Mode::const_field : Mode::field;

 public:
  using reference = T&;

  FieldView() = default;

  template <class... Indices>
  POLYKOS_FUNCTION T& operator()(Indices... indices) const {
    static_assert(sizeof...(Indices) == Rank, "a field takes one index for each dimension");
    Point point;
    if constexpr (sizeof...(Indices) == Rank) point = {{static_cast<Index>(indices)...}};
    const SelfBinding& binding = this->state_;
    const bool ignores = binding.is_masked() && !binding.spec.only_wraps;
    if (binding.is_masked() && !find_row(point) && ignores) return ignored_element<T>(binding);
#if POLYKOS_CHECKS_INDICES
    const Index row = point.along(binding.spec.split);
    if (!has_row(row)) return *static_cast<T*>(binding.reject(IndexReport::row, row, binding.rows));
    if (void* sink = this->check_columns(binding, point)) return *static_cast<T*>(sink);
#endif
    T& element = reinterpret_cast<T*>(binding.origin)[Base::offset(point, this->strides_)];
#if !POLYKOS_ON_GPU
    if (this->foreign_axes(binding, point) > 0 && is_poison(&element, sizeof(T))) {
      if (ignores) write_stand_in(element, *binding.report);
      if (!ignores) binding.reject(IndexReport::stale_row, row, binding.rows);
    }
#endif
    return element;
  }

  /// Inside a kernel: where element 0 would be, if the device had it.
  POLYKOS_FUNCTION T* data() const {
    if (!is_gapless(*this)) this->state_.refuse_strides();
    this->state_.note_unchecked_use();
    return bound_origin(*this);
  }

 protected:
  explicit FieldView(const FieldState& field)
      : Base(field.resource().id(), mode, field.present_shape()) {}
  template <class Other, class OtherLayout>
  POLYKOS_FUNCTION explicit FieldView(const FieldView<Other, Rank, OtherLayout>& other)
      : Base(other, mode) {}

 private:
  POLYKOS_FUNCTION bool has_row(Index row) const {
    return row >= this->state_.rows.begin && row < this->state_.rows.end;
  }

  /// A periodic halo holds rows from the far end, under other numbers.
  POLYKOS_FUNCTION bool find_row(Point& point) const {
    const auto split = this->state_.spec.split;
    const Index row = point.along(split);
    if (has_row(row)) return true;
    Point extents;
    POLYKOS_UNROLL(6)
    for (int dimension = 0; dimension < Rank; ++dimension) {
      extents.at[dimension] = this->extent(dimension);
    }
    const Index rows = extents.along(split);
    const Index moved = has_row(row - rows) ? row - rows : row + rows;
    if (!has_row(moved)) return false;
    POLYKOS_UNROLL(6)
    for (int dimension = 0; dimension < Rank; ++dimension) {
      point.at[dimension] = dimension == split ? moved : point.at[dimension];
    }
    return true;
  }
};

/// It reaches the device's rows and halos or, for a field that has no halo, every row.
template <class T, int Rank, class Layout>
class AddingFieldView : public ScatterView<T, Rank, Layout> {
 public:
  using reference = typename ScatterView<T, Rank, Layout>::Element;

  AddingFieldView() = default;

 protected:
  explicit AddingFieldView(const FieldState& field)
      : ScatterView<T, Rank, Layout>(field.resource().id(),
                                     field.options.halo.width > 0 ? Mode::add : Mode::add_anywhere,
                                     field.present_shape()) {}
};

}  // namespace pk::detail
