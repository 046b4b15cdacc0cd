#pragma once

#include <string>
#include <type_traits>
#include <utility>

#include <polykos/exchange/adopt.hpp>
#include <polykos/exchange/fill.hpp>
#include <polykos/field/detail/host_copy.hpp>

// Kokkos's mirrors and copies, for fields, their subviews, arrays and tables. A mirror is a plain
// Kokkos View on the host, and never shares the elements. Copies to and from one wait.
namespace pk {

template <detail::Mirrored Source>
auto create_mirror_view(const Source& source) {
  return detail::mirror_of(source);
}
/// The first argument is a host space, or `Kokkos::WithoutInitializing`.
template <class Where, detail::Mirrored Source>
auto create_mirror_view(const Where& /*where*/, const Source& source) {
  return detail::mirror_of(source);
}

/// The same as `create_mirror_view`, since no mirror shares the elements.
template <class... Arguments>
requires(detail::Mirrored<Arguments> || ...) auto create_mirror(const Arguments&... arguments) {
  return pk::create_mirror_view(arguments...);
}

/// From a Kokkos View of any layout and space, a field, or a subview of one. A copy that involves a
/// subview takes the whole field through the host.
template <detail::FieldOrPart To, detail::Copyable From>
void deep_copy(const To& to, const From& from) {
  if constexpr (detail::IsField<To> && detail::IsField<From> && To::rank > 0) {
    if (detail::state_of_field(to).array && detail::state_of_field(from).array) {
      return deep_copy(to.array(), from.array());
    }
  }
  detail::write_from_host(to, detail::on_host(from));
}

template <detail::PlainKokkosView To, detail::FieldOrPart From>
void deep_copy(const To& to, const From& from) {
  detail::read_to_host(to, from);
}

/// Gives every element this value.
template <detail::FieldOrPart To, detail::ValueFor<typename To::non_const_value_type> Value>
void deep_copy(const To& to, const Value& value) {
  detail::fill(to, static_cast<typename To::non_const_value_type>(value));
}

/// Reads a field of rank 0.
template <detail::FieldOrPart From>
requires(From::rank == 0) void deep_copy(typename From::non_const_value_type& to,
                                         const From& from) {
  to = detail::on_host(from)();
}

template <class T, detail::PlainKokkosView From>
void deep_copy(const Replicated<T>& to, const From& from) {
  const auto host = detail::packed_on_host<Kokkos::LayoutRight>(from);
  deep_copy(to, {host.data(), host.size()});
}

template <detail::PlainKokkosView To, class T>
void deep_copy(const To& to, const Replicated<T>& from) {
  const auto host = detail::mirror_of(from);
  detail::state_of(from).download(host.data());
  Kokkos::deep_copy(to, host);
}

/// The execution space is ignored: copies follow the work that they depend on.
template <class Space, class To, class From>
requires(Kokkos::is_execution_space<Space>::value &&
         (detail::Mirrored<To> || detail::Mirrored<From>)) void deep_copy(const Space& /*space*/,
                                                                          const To& to,
                                                                          const From& from) {
  deep_copy(to, from);
}

/// A new mirror with the values.
template <class Space, detail::Mirrored Source>
auto create_mirror_view_and_copy(const Space& /*host*/, const Source& source) {
  auto mirror = detail::mirror_of(source);
  deep_copy(mirror, source);
  return mirror;
}

/// Gives the handle new elements, all zero, with these extents and the same options.
template <class Data, class... Properties, class... Extent>
void realloc(Field<Data, Properties...>& field, Extent... extents) {
  const std::string label = field.label();
  const auto options =
      field.is_allocated() ? detail::state_of_field(field).options : detail::FieldOptions{};
  field = {};
  field = Field<Data, Properties...>(label, options, extents...);
}

/// The same, but it keeps the values that still fit. They go through the host.
template <class Data, class... Properties, class... Extent>
void resize(Field<Data, Properties...>& field, Extent... extents) {
  if (!field.is_allocated()) return pk::realloc(field, extents...);
  auto values = detail::on_host(field);
  Kokkos::resize(values, extents...);
  pk::realloc(field, extents...);
  deep_copy(field, values);
}

// The first argument is `Kokkos::WithoutInitializing`, which changes nothing.
template <class Hint, class Data, class... Properties, class... Extent>
void realloc(const Hint& /*hint*/, Field<Data, Properties...>& field, Extent... extents) {
  pk::realloc(field, extents...);
}
template <class Hint, class Data, class... Properties, class... Extent>
void resize(const Hint& /*hint*/, Field<Data, Properties...>& field, Extent... extents) {
  pk::resize(field, extents...);
}

}  // namespace pk

// These take only our types, so that a program's `Kokkos::deep_copy` may stay as it is.
// NOLINTBEGIN(misc-unused-using-decls, readability-identifier-naming)
namespace Kokkos {
using pk::create_mirror;
using pk::create_mirror_view;
using pk::create_mirror_view_and_copy;
using pk::deep_copy;
using pk::realloc;
using pk::resize;
using pk::subview;
}  // namespace Kokkos
// NOLINTEND(misc-unused-using-decls, readability-identifier-naming)
