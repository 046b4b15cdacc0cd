#pragma once

#include <string>
#include <type_traits>
#include <utility>

#include <polykos/field/field.hpp>
#include <polykos/stencil/detail/compiled.hpp>
#include <polykos/stencil/stencil_options.hpp>
#include <polykos/stencil/window.hpp>

namespace pk {
namespace detail {

/// An array as a stencil takes it. With const elements, it holds coefficients.
template <class T, int Rank, bool IsLeft>
struct Operand {
  using Element = T;
  static constexpr int rank = Rank;
  static constexpr bool is_left = IsLeft;
  std::shared_ptr<ArrayState> array;
};

template <class T, int Rank, bool IsLeft>
Operand<T, Rank, IsLeft> operand_of(const Operand<T, Rank, IsLeft>& operand) {
  return operand;
}
template <class T, int Rank, class Layout>
Operand<T, Rank, LayoutTraits<Layout>::is_left> operand_of(const Array<T, Rank, Layout>& array) {
  state_of(array);
  return {Internals::state(array)};
}
template <class Data, class... Properties>
auto operand_of(const Field<Data, Properties...>& field) {
  using Traits = FieldTraits<Data, Properties...>;
  return Operand<typename Traits::Element, Traits::rank,
                 LayoutTraits<typename Traits::Layout>::is_left>{
      require_split(state_of_field(field), "stencil_steps")};
}

template <int Radius, class Rule, class First, class... Rest>
StencilResult step_operands(const std::string& label, const StencilOptions& options,
                            const Rule& rule, const First& first, const Rest&... rest) {
  constexpr bool are_alike =
      ((Rest::rank == First::rank && Rest::is_left == First::is_left) && ...);
  static_assert(are_alike, "a stencil's fields and coefficients must have one rank and one layout");
  using Problem = Stencil<Rule, First::rank, Radius, First::is_left, typename First::Element,
                          typename Rest::Element...>;
  if constexpr (are_alike && is_valid_stencil<Problem>()) {
    return take_steps({label,
                       options,
                       AnyFunctor(rule),
                       {first.array.get(), rest.array.get()...},
                       Problem::changing,
                       compiled_kernels<Problem>()});
  } else {
    return {};
  }
}

}  // namespace detail

/// Makes an array or a field a coefficient of `stencil_steps`. A field of const elements is one.
template <class Elements>
auto read_only(const Elements& elements) {
  auto operand = detail::operand_of(elements);
  using Given = decltype(operand);
  return detail::Operand<const typename Given::Element, Given::rank, Given::is_left>{
      std::move(operand.array)};
}

/// Queues steps of a rule that reads no further than `Radius` cells, 1 to 4, in any dimension. It
/// takes several steps for each trip through memory and each exchange, with the bits of single
/// ones.
///
/// `fields` are arrays or fields of rank 2 or 3, with one shape, layout and split: first those that
/// change, then any coefficients. The rule takes a Window of each. It returns the cell's next value
/// or, for several fields, takes a reference to each one's, which holds the present value at first.
/// It may capture tables and scalars to read. It must have no other effect, because it also runs
/// where its result is dropped.
///
/// The first call, even of 0 steps, gives each changing field a second copy, and on several devices
/// deepens all the halos. They keep that memory. The changing fields' halos become stale.
template <int Radius, class Rule, class First, class... Rest>
StencilResult stencil_steps(const std::string& label, const StencilOptions& options,
                            const Rule& rule, const First& first, const Rest&... fields) {
  return detail::step_operands<Radius>(label, options, rule, detail::operand_of(first),
                                       detail::operand_of(fields)...);
}

template <int Radius, class Rule, class First, class... Rest>
StencilResult stencil_steps(const std::string& label, Index steps, const Rule& rule,
                            const First& first, const Rest&... fields) {
  return pk::stencil_steps<Radius>(label, StencilOptions{.steps = steps}, rule, first, fields...);
}

}  // namespace pk
