#pragma once

#include <polykos/array/kokkos_views.hpp>
#include <polykos/array/scatter_view.hpp>

// Kokkos does not support overloads in its namespace, but kernels call `Kokkos::subview` and
// `Kokkos::atomic_add` on our views, and must stay as they are. Each takes only our types.
namespace pk::detail::atomics {

template <class Element>
concept ScatterElement = requires {
  typename Element::is_scatter_element_t;
};

template <ScatterElement Element, class Term>
POLYKOS_FUNCTION void atomic_add(Element element, const Term& term) {
  element += term;
}

template <ScatterElement Element, class Term>
POLYKOS_FUNCTION void atomic_sub(Element element, const Term& term) {
  element -= term;
}

template <ScatterElement Element>
POLYKOS_FUNCTION void atomic_inc(Element element) {
  ++element;
}

}  // namespace pk::detail::atomics

// NOLINTBEGIN(misc-unused-using-decls, readability-identifier-naming)
namespace Kokkos {
using pk::subview;
using pk::detail::atomics::atomic_add;
using pk::detail::atomics::atomic_inc;
using pk::detail::atomics::atomic_sub;
}  // namespace Kokkos
// NOLINTEND(misc-unused-using-decls, readability-identifier-naming)
