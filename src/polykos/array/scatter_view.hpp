#pragma once

#include <type_traits>

#include <polykos/array/detail/ghost_table.hpp>
#include <polykos/array/detail/unordered_sum.hpp>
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
  using value_type = T;

  /// One element, which takes `+=`, `-=`, `++` and `Kokkos::atomic_add(&element, value)`.
  class Element {
   public:
    POLYKOS_FUNCTION void operator+=(T term) const {
      if (word_ < 0) return;
      if (POLYKOS_HAS_LANES && sums_.team_word >= 0) {
        add<true>(detail::team_memory() + sums_.team_word + static_cast<int>(word_), term);
      } else {
        add<false>(reinterpret_cast<detail::AtomicWord*>(sums_.origin) + word_, term);
      }
    }
    POLYKOS_FUNCTION void operator-=(T term) const { *this += T{} - term; }
    POLYKOS_FUNCTION void operator++() const { *this += 1; }
    POLYKOS_FUNCTION void operator++(int) const { *this += 1; }
    POLYKOS_FUNCTION Element operator&() const { return *this; }

    template <class Value>
    POLYKOS_FUNCTION void operator=(const Value&) const {
      static_assert(sizeof(Value) == 0, "an add() view can only add to an element; use +=");
    }
    template <class Value>
    requires std::is_arithmetic_v<Value> POLYKOS_FUNCTION operator Value() const {
      static_assert(sizeof(Value) == 0, "an add() view cannot read; read in a later kernel");
      return {};
    }

    using is_scatter_element_t = void;

   private:
    friend ScatterView;
    POLYKOS_FUNCTION Element(const detail::Binding& sums, Index word) : sums_(sums), word_(word) {}

    template <bool InTeam>
    POLYKOS_FUNCTION static void add(detail::AtomicWord* sum, T term) {
      if constexpr (std::is_floating_point_v<T>) {
        detail::UnorderedSum::add<InTeam>(sum, term);
      } else {
        detail::atomic_fetch_add(sum, static_cast<detail::AtomicWord>(term));
      }
    }

    const detail::Binding& sums_;
    Index word_;
  };

  ScatterView() = default;

  template <class... Columns>
  POLYKOS_FUNCTION Element operator()(Index i, Columns... columns) const {
    static_assert(sizeof...(Columns) + 1 == Rank, "a view takes one index for each dimension");
    constexpr int words = std::is_floating_point_v<T> ? detail::UnorderedSum::words : 1;
    const Point point{{i, static_cast<Index>(columns)...}};
    const Index row = point.along(sums_.spec.split);
    Index slot = row - sums_.rows.begin;
    if (row < sums_.rows.begin || row >= sums_.rows.end) {
      slot = detail::find_ghost(table_, row);
      if (slot < 0) {
        sums_.reject(detail::IndexReport::row, row, sums_.rows);
        return {sums_, -1};
      }
      slot += sums_.rows.size();
    }
    if (this->check_columns(sums_, point) != nullptr) return {sums_, -1};
    return {sums_, Base::packed_offset(point, strides_, sums_.spec.split, slot) * words};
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
  detail::SelfBinding sums_;
  detail::SelfBinding table_;
  Point strides_;
};

}  // namespace pk
