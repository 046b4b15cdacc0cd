#pragma once

#include <type_traits>

#include <polykos/array/detail/binding.hpp>
#include <polykos/array/shape.hpp>
#include <polykos/backend/detail/load.hpp>
#include <polykos/runtime/group.hpp>

namespace pk {
namespace detail {

/// The extents that every kind of view has, and the C order of its elements.
template <int Rank>
class Shaped {
 public:
  static constexpr int rank = Rank;

  /// The whole array's extent, not this device's.
  POLYKOS_FUNCTION Index extent(int dimension = 0) const { return extents_[dimension]; }
  POLYKOS_FUNCTION int extent_int(int dimension = 0) const {
    return static_cast<int>(extents_[dimension]);
  }
  POLYKOS_FUNCTION Index size() const { return Rank == 0 ? 1 : offset(extents_[0]); }

 protected:
  Shaped() = default;
  explicit Shaped(const Extents& extents) {
    for (int dimension = 0; dimension < Rank; ++dimension) extents_[dimension] = extents[dimension];
  }

  POLYKOS_FUNCTION Index offset(Index i, Index j = 0, Index k = 0) const {
    if constexpr (Rank >= 2) i = i * extents_[1] + j;
    if constexpr (Rank >= 3) i = i * extents_[2] + k;
    return i;
  }

  /// Null, or for a wrong index the memory to use instead.
  POLYKOS_FUNCTION void* check_columns(const SelfBinding& binding, Index j = 0, Index k = 0) const {
    const Index indices[] = {0, j, k};
    for (int dimension = 1; POLYKOS_CHECKS_INDICES && dimension < Rank; ++dimension) {
      if (indices[dimension] < 0 || indices[dimension] >= extents_[dimension]) {
        return binding.reject(dimension, indices[dimension], {0, extents_[dimension]});
      }
    }
    return nullptr;
  }

 private:
  Index extents_[greater(Rank, 1)] = {};
};

template <class Plain, class T, int Rank>
concept KokkosViewOf =
    std::is_same_v<typename Plain::non_const_value_type, std::remove_const_t<T>> &&
    static_cast<int>(Plain::traits::rank) == Rank;

/// What a read view returns. A struct is const, or a write to this copy would compile and be lost.
template <class T>
using Loaded = std::conditional_t<std::is_scalar_v<T>, std::remove_const_t<T>, const T>;

/// Defined where Kokkos is known.
template <class Plain>
struct KokkosConversion;

}  // namespace detail

/// What a kernel captures, by value, to reach an array, a table or a scalar with global indices.
/// It owns nothing, and works only inside a kernel. `View<const T>` only reads, and returns values.
template <class T, int Rank = 1>
class View : public detail::Shaped<Rank> {
 public:
  using value_type = T;
  using non_const_value_type = std::remove_const_t<T>;
  using reference = std::conditional_t<std::is_const_v<T>, detail::Loaded<T>, T&>;

  View() = default;

  template <class... Indices>
  POLYKOS_FUNCTION reference operator()(Indices... indices) const {
    static_assert(sizeof...(Indices) == Rank, "a view takes one index for each dimension");
    if constexpr (std::is_const_v<T>) {
      return detail::load_read_only(address(static_cast<Index>(indices)...));
    } else {
      return *address(static_cast<Index>(indices)...);
    }
  }

  /// Lets a kernel pass it to a function that takes a Kokkos View, as `as_kokkos` would.
  template <detail::KokkosViewOf<T, Rank> Plain>
  POLYKOS_FUNCTION operator Plain() const {
    return detail::KokkosConversion<Plain>::from(*this);
  }

 private:
  friend detail::Internals;

  View(std::uint64_t resource, detail::Mode mode, const detail::Extents& extents)
      : detail::Shaped<Rank>(extents), state_({resource, 0, mode}) {}

  POLYKOS_FUNCTION T* address(Index i = 0, Index j = 0, Index k = 0) const {
#if POLYKOS_CHECKS_INDICES
    if (i < state_.rows.begin || i >= state_.rows.end) {
      return static_cast<T*>(state_.reject(0, i, state_.rows));
    }
    if (void* sink = this->check_columns(state_, j, k)) return static_cast<T*>(sink);
#endif
    return reinterpret_cast<T*>(state_.origin) + this->offset(i, j, k);
  }

  detail::SelfBinding state_;
};

namespace detail {

template <class T>
constexpr bool is_valid_element() {
  static_assert(std::is_trivially_copyable_v<T> && !std::is_const_v<T>,
                "elements are copied between devices as bytes, so they must be trivially copyable "
                "and not const");
  static_assert(alignof(T) <= 64, "an element may have an alignment of at most 64");
  static_assert(sizeof(T) <= max_element_size, "an element may have at most 1024 bytes");
  return true;
}

/// Gives a handle that is indexed like a view one message instead of a page.
template <class T>
struct NotIndexable {
  template <class... Indices>
  POLYKOS_FUNCTION T& operator()(Indices...) const {
    static_assert(sizeof(T) == 0,
                  "an array or a table has no elements to index; capture its read(), write() or "
                  "read_write() in a kernel, or copy it to the host with pk::to_vector");
    return *static_cast<T*>(nullptr);
  }
};

}  // namespace detail
}  // namespace pk
