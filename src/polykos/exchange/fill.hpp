#pragma once

#include <concepts>
#include <type_traits>

#include <polykos/array/array.hpp>
#include <polykos/array/replicated.hpp>
#include <polykos/kernels/parallel_for.hpp>

namespace pk {
namespace detail {

/// Narrower than convertibility, which would take host memory for the value `true`.
template <class Value, class T>
concept ValueFor = std::same_as<Value, T> ||
    (std::is_arithmetic_v<Value>&& std::convertible_to<Value, T>);

template <class T, int Rank, class Layout>
struct Fill {
  View<T, Rank, Layout> to;
  T value;

  template <class... Indices>
  POLYKOS_FUNCTION void operator()(Indices... indices) const {
    to(indices...) = value;
  }
};

}  // namespace detail

/// Queues a kernel that gives every element this value, so a repeated step may call it.
template <class T, int Rank, detail::ValueFor<T> Value, class Layout>
void deep_copy(const Array<T, Rank, Layout>& to, const Value& value) {
  parallel_for("fill " + to.name(), to.range(),
               detail::Fill<T, Rank, Layout>{to.write(), static_cast<T>(value)});
}

template <class T, detail::ValueFor<T> Value>
void deep_copy(const Replicated<T>& to, const Value& value) {
  parallel_for("fill " + to.name(), to.range(),
               detail::Fill<T, 1, LayoutRight>{to.write(), static_cast<T>(value)});
}

}  // namespace pk
