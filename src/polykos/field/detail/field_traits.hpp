#pragma once

#include <concepts>
#include <string>
#include <type_traits>

#include <polykos/field/detail/field_view.hpp>

// Reads a Kokkos View's template arguments, and the first argument of its constructor.
namespace pk::detail {

template <class... Properties>
struct OrderAmong {
  using type = ExecutionSpace::array_layout;
};
template <class First, class... Rest>
struct OrderAmong<First, Rest...>
    : std::conditional_t<Kokkos::is_array_layout<First>::value, std::type_identity<First>,
                         OrderAmong<Rest...>> {};

template <class Property>
concept AtomicTrait = Kokkos::is_memory_traits<Property>::value && bool{Property::is_atomic};

template <class Property>
concept ForeignSpace =
    !Kokkos::SpaceAccessibility<ExecutionSpace, typename Property::memory_space>::accessible;

template <class Data>
struct WithoutConst : std::remove_const<Data> {};
template <class Data>
struct WithoutConst<Data*> : std::add_pointer<typename WithoutConst<Data>::type> {};
template <class Data, std::size_t Extent>
struct WithoutConst<Data[Extent]> {
  using type = typename WithoutConst<Data>::type[Extent];
};

template <class Data>
struct WithConst : std::add_const<Data> {};
template <class Data>
struct WithConst<Data*> : std::add_pointer<typename WithConst<Data>::type> {};
template <class Data, std::size_t Extent>
struct WithConst<Data[Extent]> {
  using type = typename WithConst<Data>::type[Extent];
};

template <class Data, class... Properties>
struct FieldTraits {
  static_assert(!(ForeignSpace<Properties> || ...),
                "a field lives on the devices; what stays on the host is still a Kokkos::View");
  using Order = typename OrderAmong<Properties...>::type;
  using Element = typename DataType<Data, Order>::Element;
  using Layout = typename DataType<Data, Order>::Layout;
  static constexpr int rank = DataType<Data, Order>::rank;
  static constexpr int free_rank = rank - LayoutTraits<Layout>::fixed_count;
  static constexpr bool is_atomic = (AtomicTrait<Properties> || ...);
  using Access = std::conditional_t<is_atomic, AddingFieldView<Element, rank, Layout>,
                                    FieldView<Element, rank, Layout>>;
};

template <class From, class To>
inline constexpr bool can_share =
    From::rank == To::rank &&
    (std::is_same_v<typename From::Element, typename To::Element> ||
     std::is_same_v<const typename From::Element,
                    typename To::Element>)&&(To::rank < 2 || std::is_same_v<typename From::Order,
                                                                            typename To::Order>);

/// A field whose elements one with the traits `To` can share.
template <class Source, class To>
concept SourceFor = can_share<typename Source::FieldTraits, To>;
template <class Source, class To>
concept PlainSourceFor =
    SourceFor<Source, To> && !(Source::FieldTraits::is_atomic || To::is_atomic);
template <class Source, class To>
concept AtomicSourceFor = SourceFor<Source, To> &&(Source::FieldTraits::is_atomic || To::is_atomic);

/// As in Kokkos, both `rank` and `rank()` give it.
template <int Rank>
struct RankConstant {
  POLYKOS_FUNCTION constexpr operator int() const { return Rank; }
  POLYKOS_FUNCTION constexpr int operator()() const { return Rank; }
};

template <class Label>
concept AllocationProperties = bool{Label::has_label};

template <class Label>
concept FieldLabel = std::convertible_to<const Label&, std::string> || AllocationProperties<Label>;

template <FieldLabel Label>
std::string label_of(const Label& label) {
  if constexpr (AllocationProperties<Label>) {
    // Kokkos has no supported way to open what `view_alloc` gives, so this is its internal type.
    return static_cast<const Kokkos::Impl::ViewCtorProp<void, std::string>&>(label).value;
  } else {
    return label;
  }
}

}  // namespace pk::detail
