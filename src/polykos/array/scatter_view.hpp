#pragma once

#include <cstdint>
#include <type_traits>

#include <polykos/array/detail/ghost_table.hpp>
#include <polykos/array/detail/team_table.hpp>
#include <polykos/array/view.hpp>

namespace pk {

/// Adds to an array or a table by global index, in a kernel of `scatter_add`. It cannot read.
/// A row that it does not reach is a UsageError at the host's next wait.
template <class T, int Rank = 1, class Layout = LayoutRight>
class ScatterView : public detail::Shaped<Rank, Layout> {
  using Base = detail::Shaped<Rank, Layout>;
  using Point = typename Base::Point;
  static_assert(std::is_arithmetic_v<T> && (sizeof(T) == 4 || sizeof(T) == 8),
                "scatter_add needs elements that are numbers of 4 or 8 bytes");

 public:
  /// The type of an element.
  using value_type = T;

  /// One element, which takes `+=`, `-=`, `++` and `Kokkos::atomic_add(&element, value)`.
  class Element {
   public:
    ///@{
    /// Adds to the element once the kernel has ended.
    POLYKOS_FUNCTION void operator+=(T term) const { view_.add(point_, term); }
    POLYKOS_FUNCTION void operator-=(T term) const { *this += T{} - term; }
    POLYKOS_FUNCTION void operator++() const { *this += 1; }
    POLYKOS_FUNCTION void operator++(int) const { *this += 1; }
    ///@}
    /// Gives the element itself, for Kokkos's atomics.
    POLYKOS_FUNCTION Element operator&() const { return *this; }

    /// Does not compile, and says why.
    template <class Value>
    POLYKOS_FUNCTION void operator=(const Value&) const {
      static_assert(sizeof(Value) == 0, "an add() view can only add to an element; use +=");
    }
    /// Does not compile, and says why.
    template <class Value>
    requires std::is_arithmetic_v<Value> POLYKOS_FUNCTION operator Value() const {
      static_assert(sizeof(Value) == 0, "an add() view cannot read; read in a later kernel");
      return {};
    }

    /// Marks it for the overloads of Kokkos's atomics.
    using is_scatter_element_t = void;

   private:
    friend ScatterView;
    POLYKOS_FUNCTION Element(const ScatterView& view, const Point& point)
        : view_(view), point_(point) {}

    const ScatterView& view_;
    Point point_;
  };

  ScatterView() = default;

  /// The element with these global indices.
  template <class... Columns>
  POLYKOS_FUNCTION Element operator()(Index i, Columns... columns) const {
    static_assert(sizeof...(Columns) + 1 == Rank, "a view takes one index for each dimension");
    // A test of the index here would keep the term from being loaded together with it.
    return {*this, Point{{i, static_cast<Index>(columns)...}}};
  }

  /// For kernels that were written for Kokkos's ScatterView.
  POLYKOS_FUNCTION const ScatterView& access() const { return *this; }

 protected:
  friend detail::Internals;

  ScatterView(std::uint64_t resource, detail::Mode mode, const detail::ArrayShape& shape,
              std::uint64_t plan = 0)
      : Base(shape.extents),
        sums_({resource, plan, mode, std::is_floating_point_v<T>,
               static_cast<std::int8_t>(shape.split)}),
        table_({plan}),
        strides_(Base::packed_strides(shape)) {}

 private:
  POLYKOS_FUNCTION void add(const Point& point, T term) const {
    const Index row = point.along(sums_.spec.split);
    const Index own_rows = sums_.rows.end - sums_.rows.begin;
    Index slot = row - sums_.rows.begin;
    if (static_cast<std::uint64_t>(slot) >= static_cast<std::uint64_t>(own_rows)) {
      slot = detail::find_ghost(table_, row);
      if (slot < 0) {
        sums_.reject(detail::IndexReport::row, row, sums_.rows);
        return;
      }
      slot += own_rows;
    }
    if (this->check_columns(sums_, point) != nullptr) return;
    detail::add_term(sums_.team, reinterpret_cast<detail::AtomicWord*>(sums_.origin),
                     Base::packed_offset(point, strides_, sums_.spec.split, slot), term);
  }

  detail::SelfBinding sums_;
  detail::SelfBinding table_;
  Point strides_;
};

}  // namespace pk
