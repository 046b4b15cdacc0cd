#pragma once

#include <type_traits>
#include <vector>

#include <polykos/array/view.hpp>
#include <polykos/kernels/detail/functor.hpp>

// Wrappers for a class that is its own functor.
namespace pk {
namespace detail {

POLYKOS_BEGIN_ANY_INDEX_TYPE
template <class Tag, class Functor>
struct Tagged {
  static constexpr bool is_compute_bound = ComputeBound<Functor>;
  Functor functor;

  template <class... Arguments>
  requires std::is_invocable_v<const Functor&, Tag, Arguments...> POLYKOS_FUNCTION void operator()(
      Arguments&&... arguments) const {
    functor(Tag{}, static_cast<Arguments&&>(arguments)...);
  }
};

template <class Functor, int Views>
struct WithOnly {
  static constexpr bool is_compute_bound = ComputeBound<Functor>;
  Functor functor;
  /// A view makes at most three. The rest have the resource 0.
  ViewSpec listed_specs[3 * Views + 1];

  template <class... Arguments>
  requires std::is_invocable_v<const Functor&, Arguments...> POLYKOS_FUNCTION void operator()(
      Arguments&&... arguments) const {
    functor(static_cast<Arguments&&>(arguments)...);
  }
};
POLYKOS_END_ANY_INDEX_TYPE

}  // namespace detail

/// A functor that calls `functor(Tag{}, …)`, as a Kokkos policy with a work tag does.
template <class Tag, class Functor>
detail::Tagged<Tag, Functor> tagged(const Functor& functor) {
  static_assert(!detail::ListsViews<Functor>, "write pk::with_only(pk::tagged<Tag>(…), views…)");
  return {functor};
}

/// A functor of which the kernel uses only these views' arrays, and in these ways: a member
/// `View<T>` can be `x.write()` in one kernel and `x.read_with_halo()` in the next. Its other
/// views are left unbound, except those that only read a table or a scalar.
template <class Functor, class... Views>
detail::WithOnly<Functor, sizeof...(Views)> with_only(const Functor& functor,
                                                      const Views&... views) {
  static_assert((std::is_base_of_v<detail::AnyView, Views> && ...),
                "with_only takes views, such as x.read() or x.write(), not the arrays themselves");
  detail::WithOnly<Functor, sizeof...(Views)> wrapped{functor, {}};
  [[maybe_unused]] detail::ViewSpec* next = wrapped.listed_specs;
  ((next = detail::list_specs(detail::AnyFunctor(views), next)), ...);
  return wrapped;
}

}  // namespace pk
