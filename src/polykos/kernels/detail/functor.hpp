#pragma once

#include <cstddef>
#include <cstring>
#include <span>
#include <type_traits>

#include <polykos/array/detail/binding.hpp>

// Padding holds stale bytes, which would look like changed values or like pointers.
#if defined(__GNUC__) && __GNUC__ >= 11 && !defined(__clang__) && !defined(__CUDA_ARCH__)
#define POLYKOS_CAN_CLEAR_PADDING 1
#else
#define POLYKOS_CAN_CLEAR_PADDING 0
#endif

namespace pk::detail {

template <class Functor>
concept ComputeBound = Functor::is_compute_bound;

template <class Reducer>
concept HoldsFunctor = Reducer::holds_functor;

template <class Functor>
concept ListsViews = requires(const Functor& functor) {
  functor.listed_specs;
};

/// A user's functor, as far as code that does not know its type needs it.
struct AnyFunctor {
  template <class Functor>
  explicit AnyFunctor(const Functor& functor)
      : object(&functor),
        size(POLYKOS_CAN_CLEAR_PADDING && !std::is_empty_v<Functor> ? sizeof(Functor) : 0),
        is_opaque(!POLYKOS_CAN_CLEAR_PADDING && !std::is_empty_v<Functor>),
        copy(&copy_as<Functor>) {
    if constexpr (ListsViews<Functor>) listed = functor.listed_specs;
  }

  const void* object;
  /// How many bytes `copy` can show.
  std::size_t size;
  /// Whether it has bytes that `copy` cannot show.
  bool is_opaque;
  /// Copies the functor. If `first` is not null, it does so twice and shows both copies' bytes.
  void (*copy)(const void* object, void* first, void* second);
  /// Empty unless it comes from `with_only`.
  std::span<const ViewSpec> listed;

 private:
  template <class Functor>
  static void copy_as(const void* object, [[maybe_unused]] void* first,
                      [[maybe_unused]] void* second) {
    [[maybe_unused]] Functor one(*static_cast<const Functor*>(object));
#if POLYKOS_CAN_CLEAR_PADDING
    if (first == nullptr) return;
    Functor other(*static_cast<const Functor*>(object));
    __builtin_clear_padding(&one);
    __builtin_clear_padding(&other);
    std::memcpy(first, static_cast<const void*>(&one), sizeof(Functor));
    std::memcpy(second, static_cast<const void*>(&other), sizeof(Functor));
#endif
  }
};

/// Stores a view's specs from `next` on, and returns their end.
ViewSpec* list_specs(const AnyFunctor& view, ViewSpec* next);

}  // namespace pk::detail
