#pragma once

#include <array>
#include <type_traits>
#include <utility>

#include <polykos/field/field.hpp>

// Lets each call take arrays and fields alike.
namespace pk::detail {

template <class T, int Rank, class Layout>
const Array<T, Rank, Layout>& as_array(const Array<T, Rank, Layout>& array) {
  return array;
}
template <class Data, class... Properties>
auto as_array(const Field<Data, Properties...>& field) {
  return field.array();
}

template <class T>
concept ArrayOrField = requires(const T& rows) {
  detail::as_array(rows);
};

template <class T>
using AsArray = std::remove_cvref_t<decltype(detail::as_array(std::declval<T>()))>;

/// The states of those that a call changes.
template <class... Changed>
std::array<ArrayState*, sizeof...(Changed)> changed_states(const Changed&... arrays) {
  static_assert((!std::is_const_v<typename Changed::value_type> && ...),
                "this call changes its fields, so their elements cannot be const");
  return {&state_of(detail::as_array(arrays))...};
}

/// What a kernel reads it through, next to any other views that it has of the same kind.
template <class T, int Rank, class Layout>
auto reader_of(const Array<T, Rank, Layout>& array) {
  return array.read();
}
template <class Data, class... Properties>
auto reader_of(const Field<Data, Properties...>& field) {
  return typename Field<Data, Properties...>::const_type(field);
}

}  // namespace pk::detail
