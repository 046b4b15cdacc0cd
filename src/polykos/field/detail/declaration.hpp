#pragma once

#include <memory>
#include <string>
#include <type_traits>
#include <utility>

#include <polykos/field/detail/field_state.hpp>

namespace pk::detail {

struct Like {
  Group group;
  Decomposition decomposition;
};

template <class T>
inline constexpr bool is_extent = std::is_convertible_v<T, Index>;

/// Sorts the arguments of a field's constructor.
class Declaration {
 public:
  template <class Argument>
  void take(const Argument& argument) {
    if constexpr (is_extent<Argument>) {
      extents_[count_++] = static_cast<Index>(argument);
    } else if constexpr (std::is_same_v<Argument, Like>) {
      options_.group = argument.group;
      options_.like = argument.decomposition;
    } else if constexpr (requires { options_.take(argument); }) {
      options_.take(argument);
    } else {
      static_assert(sizeof(Argument) == 0,
                    "after its extents a field takes a pk::Group, Halo, AutoHalo, Along, Table, "
                    "Flat, Blocks or like(field)");
    }
  }

  template <class Traits>
  FieldOwner allocate(const std::string& label) {
    using Layout = LayoutTraits<typename Traits::Layout>;
    if constexpr (Traits::rank > 0) {
      for (; count_ < Traits::rank; ++count_) {
        extents_[count_] = Layout::fixed_extent(count_ - Traits::free_rank);
      }
    }
    ArrayShape shape{extents_, greater(Traits::rank, 1), Layout::is_left && Traits::rank > 1};
    if constexpr (Traits::free_rank == 0) {
      options_.is_table = true;
    } else {
      shape = declared_shape<Traits::rank, typename Traits::Layout>(
          label, extents_, options_.along.value_or(Along{}));
    }
    return FieldOwner(std::make_unique<FieldState>(
        label, shape, Index{sizeof(typename Traits::Element)}, std::move(options_)));
  }

 private:
  Extents extents_;
  int count_ = 0;
  FieldOptions options_;
};

/// The library's door to the state behind a field.
struct FieldInternals {
  template <class AnyField>
  static FieldState& state(const AnyField& field) {
    return field.state();
  }
};

template <class AnyField>
FieldState& state_of_field(const AnyField& field) {
  return FieldInternals::state(field);
}

}  // namespace pk::detail
