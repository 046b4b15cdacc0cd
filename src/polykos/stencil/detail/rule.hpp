#pragma once

#include <cstring>
#include <type_traits>
#include <utility>

#include <polykos/backend/detail/phased_block.hpp>
#include <polykos/stencil/detail/pass.hpp>
#include <polykos/stencil/window.hpp>

// A window is cheap only where all of it is inlined, which nvcc does by itself.
#ifdef __CUDACC__
#define POLYKOS_FLATTEN
#else
#define POLYKOS_FLATTEN [[gnu::flatten]]
#endif

namespace pk::detail {

template <int Which, class T>
struct CellPart {
  T value;
};

template <class Sequence, class... Elements>
struct CellParts;
template <int... Which, class... Elements>
struct CellParts<std::integer_sequence<int, Which...>, Elements...> : CellPart<Which, Elements>... {
};

template <int Which, class T>
POLYKOS_FUNCTION T& part(CellPart<Which, T>& cell) {
  return cell.value;
}
template <int Which, class T>
POLYKOS_FUNCTION const T& part(const CellPart<Which, T>& cell) {
  return cell.value;
}

/// Stands for one of a stencil's fields.
template <int Which, class T>
struct FieldTag {
  static constexpr int which = Which;
};

/// All that a stencil's kernels know at compile time. Coefficients have const elements, and follow
/// the fields that change.
template <class Rule, int Rank, int Radius, bool IsLeft, class... Elements>
struct Stencil {
  static constexpr int rank = Rank;
  static constexpr int radius = Radius;
  static constexpr bool is_left = IsLeft;
  static constexpr int count = sizeof...(Elements);
  static constexpr int changing = (0 + ... + (std::is_const_v<Elements> ? 0 : 1));
  static constexpr int cell_bytes = (0 + ... + sizeof(Elements));
  using All = std::make_integer_sequence<int, count>;
  using Changing = std::make_integer_sequence<int, changing>;
  /// One element of each field.
  using Cell = CellParts<All, std::remove_const_t<Elements>...>;
  template <int Which>
  using Element = std::remove_cvref_t<decltype(part<Which>(std::declval<Cell&>()))>;

  template <class T>
  using WindowOn = pk::Window<std::remove_const_t<T>, Rank>;

  static constexpr bool is_in_order() {
    int position = 0;
    return changing > 0 && ((std::is_const_v<Elements> == (position++ >= changing)) && ...);
  }
  POLYKOS_FUNCTION static constexpr bool returns_value() {
    return changing == 1 && std::is_invocable_r_v<Element<0>, const Rule&, WindowOn<Elements>...>;
  }
  template <int... Changed>
  static constexpr bool sets_values(std::integer_sequence<int, Changed...> /*changing*/) {
    return std::is_invocable_v<const Rule&, WindowOn<Elements>..., Element<Changed>&...>;
  }

  /// The bytes of a cell that belong to earlier fields.
  POLYKOS_FUNCTION static constexpr int bytes_before(int which) {
    int position = 0;
    int bytes = 0;
    ((bytes += position++ < which ? static_cast<int>(sizeof(Elements)) : 0), ...);
    return bytes;
  }

  template <class Visit, int... Which>
  POLYKOS_FUNCTION static void for_each(std::integer_sequence<int, Which...> /*fields*/,
                                        const Visit& visit) {
    (visit(FieldTag<Which, Element<Which>>{}), ...);
  }

  /// `window_of(tag)` makes a field's window.
  template <class WindowOf>
  POLYKOS_FUNCTION static void keep(const WindowOf& window_of, Cell& next) {
    for_each(Changing{}, [&](auto tag) {
      if constexpr (Rank == 2) {
        part<decltype(tag)::which>(next) = window_of(tag)(0, 0);
      } else {
        part<decltype(tag)::which>(next) = window_of(tag)(0, 0, 0);
      }
    });
  }

  template <class WindowOf, int... Which, int... Changed>
  POLYKOS_FUNCTION void apply(const WindowOf& window_of, Cell& next,
                              std::integer_sequence<int, Which...> /*all*/,
                              std::integer_sequence<int, Changed...> /*changing*/) const {
    if constexpr (returns_value()) {
      part<0>(next) =
          static_cast<Element<0>>(rule(window_of(FieldTag<Which, Element<Which>>{})...));
    } else {
      keep(window_of, next);
      rule(window_of(FieldTag<Which, Element<Which>>{})..., part<Changed>(next)...);
    }
  }
  template <class WindowOf>
  POLYKOS_FUNCTION void apply(const WindowOf& window_of, Cell& next) const {
    apply(window_of, next, All{}, Changing{});
  }

  /// The bits of the largest change in any field.
  POLYKOS_FUNCTION static AtomicWord change_of(const Cell& old, const Cell& next) {
    AtomicWord largest = 0;
    for_each(Changing{}, [&](auto tag) {
      constexpr int which = decltype(tag)::which;
      if constexpr (std::is_arithmetic_v<Element<which>>) {
        const double change =
            static_cast<double>(part<which>(old)) - static_cast<double>(part<which>(next));
        AtomicWord bits = 0;
        memcpy(&bits, &change, sizeof(bits));
        largest = greater(largest, bits & ~AtomicWord{0} >> 1);
      }
    });
    return largest;
  }

  POLYKOS_FUNCTION void note_change(AtomicWord change, int step, Findings& found) const {
    if (change > pass.tolerance) found.unsettled |= 1U << step;
    if (step == pass.depth - 1 && step >= pass.first_full_look)
      found.largest = greater(found.largest, change);
  }

  template <int Which, class T>
  POLYKOS_FUNCTION pk::Window<T, Rank> window(FieldTag<Which, T> /*field*/, const T* origin,
                                              const WindowAxis& fast, const WindowAxis& middle,
                                              const WindowAxis& slow,
                                              const WindowFrame& frame) const {
    return {origin, fast, middle, slow, frame, fields[Which].site};
  }

  POLYKOS_FUNCTION WindowFrame frame_at(int x, int y, int z) const {
    const PassAxis* axes = pass.axes;
    return {{{x, axes[0].extent, axes[0].is_fixed},
             {y, axes[1].extent, axes[1].is_fixed},
             {z, axes[2].extent, axes[2].is_fixed}},
            Radius,
            IsLeft,
            pass.report};
  }

  POLYKOS_FUNCTION bool keeps(int x, int y, int z) const {
    return !pass.axes[0].updated.has(x) || !pass.axes[1].updated.has(y) ||
           !pass.axes[2].updated.has(z);
  }

  template <int Which, class T>
  POLYKOS_FUNCTION T* element_at(FieldTag<Which, T> /*field*/, std::byte* origin, int x, int y,
                                 int z) const {
    T* plane = reinterpret_cast<T*>(origin) + z * fields[Which].plane_stride;
    return computed_once(plane) + (Rank == 3 ? y * fields[Which].row_stride + x : x);
  }

  POLYKOS_FUNCTION void store(const Cell& cell, int x, int y, int z, bool is_wanted = true) const {
    for_each(Changing{}, [&](auto tag) {
      constexpr int which = decltype(tag)::which;
      auto* element = element_at(tag, fields[which].to, x, y, z);
      if (is_wanted) *element = part<which>(cell);
    });
  }

  Pass pass;
  PassField fields[count];
  Rule rule;
};

POLYKOS_FUNCTION void join_findings(Findings* into, const Findings& found) {
  if (found.unsettled != 0) atomic_set_bits(&into->unsettled, found.unsettled);
  if (found.largest != 0) atomic_raise(&into->largest, found.largest);
}

}  // namespace pk::detail
