#pragma once

#include <string>
#include <type_traits>

#include <polykos/exchange/adopt.hpp>
#include <polykos/exchange/fill.hpp>
#include <polykos/field/field.hpp>

// Takes the values of fields and their subviews to and from Kokkos Views.
namespace pk::detail {

template <class T>
inline constexpr bool is_any_field = false;
template <class Data, class... Properties>
inline constexpr bool is_any_field<Field<Data, Properties...>> = true;

template <class T>
inline constexpr bool is_part_of_field = false;
template <class Whole, Cut... Cuts>
inline constexpr bool is_part_of_field<Subview<Whole, Cuts...>> = is_any_field<Whole>;

template <class T>
inline constexpr bool is_array_or_table = false;
template <class T, int Rank, class Layout>
inline constexpr bool is_array_or_table<Array<T, Rank, Layout>> = true;
template <class T>
inline constexpr bool is_array_or_table<Replicated<T>> = true;

template <class T>
concept IsField = is_any_field<T>;
template <class T>
concept FieldOrPart = IsField<T> || is_part_of_field<T>;
template <class T>
concept Copyable = FieldOrPart<T> || PlainKokkosView<T>;
template <class T>
concept Mirrored = FieldOrPart<T> || is_array_or_table<T>;

template <class Mirror, class Source>
Mirror shaped_like(const std::string& label, const Source& source) {
  typename Mirror::array_layout layout;
  for (int dimension = 0; dimension < rank_of<Mirror>; ++dimension) {
    layout.dimension[dimension] = source.extent(dimension);
  }
  return Mirror(label, layout);
}

template <class T, int Rank, class Order>
using HostView = Kokkos::View<typename PointerChain<T, Rank>::type, Order, Kokkos::HostSpace>;

template <IsField Source>
auto mirror_of(const Source& field) {
  return shaped_like<typename Source::host_mirror_type>(field.label() + "_mirror", field);
}
template <class Whole, Cut... Cuts>
auto mirror_of(const Subview<Whole, Cuts...>& part) {
  using Mirror = HostView<typename Whole::non_const_value_type, Subview<Whole, Cuts...>::rank,
                          typename Whole::array_layout>;
  return shaped_like<Mirror>(SubviewInternals::whole(part).label() + "_mirror", part);
}
template <class T, int Rank, class Layout>
auto mirror_of(const Array<T, Rank, Layout>& array) {
  using Mirror = HostView<T, Rank, typename LayoutTraits<Layout>::Order>;
  return shaped_like<Mirror>(array.name() + "_mirror", array);
}
template <class T>
auto mirror_of(const Replicated<T>& table) {
  return HostView<T, 1, LayoutRight>(table.name() + "_mirror", table.size());
}

template <IsField Ours, class Plain>
FieldState& state_for_copy(const Ours& field, const Plain& view) {
  static_assert(
      std::is_same_v<typename Ours::non_const_value_type, typename Plain::non_const_value_type> &&
          Ours::rank == rank_of<Plain>,
      "deep_copy does not convert: give both sides the same element type and rank");
  FieldState& state = state_of_field(field);
  require_extents(state.resource().name(), state.present_shape(), view.label(), extents_of(view));
  return state;
}

template <PlainKokkosView To, IsField From>
void read_to_host(const To& to, const From& from) {
  const FieldState& state = state_for_copy(from, to);
  if constexpr (From::rank > 0) {
    if (state.array) return deep_copy(to, from.array());
  }
  const auto host = packed_like<Kokkos::HostSpace, typename From::array_layout>(to);
  state.table->download(host.data());
  Kokkos::deep_copy(to, Kokkos::create_mirror_view_and_copy(typename To::memory_space{}, host));
}

template <IsField To, class From>
void write_from_host(const To& to, const From& from) {
  static_assert(!std::is_const_v<typename To::value_type>,
                "deep_copy cannot write to a field of const elements");
  const FieldState& state = state_for_copy(to, from);
  if constexpr (To::rank > 0) {
    if (state.array) return deep_copy(to.array(), from);
  }
  const auto host = packed_on_host<typename To::array_layout>(from);
  state.table->upload(host.data(), static_cast<Index>(host.size()));
}

/// A Kokkos View with the values: the argument itself, if it is one.
template <Copyable Source>
auto on_host(const Source& source) {
  if constexpr (IsField<Source>) {
    auto mirror = mirror_of(source);
    read_to_host(mirror, source);
    return mirror;
  } else if constexpr (is_part_of_field<Source>) {
    return SubviewInternals::cut(source, on_host(SubviewInternals::whole(source)));
  } else {
    return source;
  }
}

template <PlainKokkosView To, class Whole, Cut... Cuts>
void read_to_host(const To& to, const Subview<Whole, Cuts...>& from) {
  const auto host = packed_on_host<LayoutRight>(on_host(from));
  Kokkos::deep_copy(to, Kokkos::create_mirror_view_and_copy(typename To::memory_space{}, host));
}

/// `from` is a Kokkos View or a value.
template <class Whole, Cut... Cuts, class From>
void write_from_host(const Subview<Whole, Cuts...>& to, const From& from) {
  const Whole& field = SubviewInternals::whole(to);
  const auto all = on_host(field);
  if constexpr (PlainKokkosView<From>) {
    Kokkos::deep_copy(SubviewInternals::cut(to, all), packed_on_host<LayoutRight>(from));
  } else {
    Kokkos::deep_copy(SubviewInternals::cut(to, all), from);
  }
  write_from_host(field, all);
}

template <IsField To, class T>
void fill(const To& to, const T& value) {
  static_assert(!std::is_const_v<typename To::value_type>,
                "deep_copy cannot write to a field of const elements");
  const FieldState& state = state_of_field(to);
  if constexpr (To::rank > 0) {
    if (state.array) return deep_copy(to.array(), value);
  }
  deep_copy(Internals::make<Replicated<T>>(state.table), value);
}

template <class Whole, Cut... Cuts, class T>
void fill(const Subview<Whole, Cuts...>& to, const T& value) {
  write_from_host(to, value);
}

}  // namespace pk::detail
