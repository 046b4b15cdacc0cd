#pragma once

#include <memory>
#include <string>
#include <type_traits>

#include <polykos/field/mirror.hpp>
#include <polykos/kernels/detail/joint_reducer.hpp>
#include <polykos/kernels/detail/signature.hpp>

// Where Kokkos's reductions leave a result: a variable, a reducer's view, a View or a field.
namespace pk::detail {

template <class T>
concept KokkosReducer = requires(const T& reducer, typename T::value_type& value) {
  typename T::reducer;
  reducer.init(value);
  reducer.view();
};

template <KokkosReducer Theirs>
struct AdaptedReducer {
  using value_type = std::remove_cv_t<typename Theirs::value_type>;
  Theirs reducer;

  POLYKOS_FUNCTION value_type identity() const {
    value_type value;
    reducer.init(value);
    return value;
  }
  POLYKOS_FUNCTION void join(value_type& into, const value_type& other) const {
    reducer.join(into, other);
  }
};

// These hold nothing but the place of the result.
template <class T, class Space>
inline constexpr bool has_no_state<AdaptedReducer<Kokkos::Sum<T, Space>>> = true;
template <class T, class Space>
inline constexpr bool has_no_state<AdaptedReducer<Kokkos::Min<T, Space>>> = true;
template <class T, class Space>
inline constexpr bool has_no_state<AdaptedReducer<Kokkos::Max<T, Space>>> = true;

template <class Target>
auto reducer_of([[maybe_unused]] const Target& target) {
  if constexpr (KokkosReducer<Target>) {
    return AdaptedReducer<Target>{target};
  } else if constexpr (IsField<Target> || PlainKokkosView<Target>) {
    return Sum<typename Target::non_const_value_type>{};
  } else {
    return Sum<Target>{};
  }
}

/// What the devices are to write.
template <class Value, class Target>
std::shared_ptr<ReplicatedState> storage_for([[maybe_unused]] const Target& target,
                                             const Group& group, const std::string& label) {
  if constexpr (IsField<Target>) {
    if (Internals::state(target.group()) != Internals::state(group)) {
      throw UsageError("kernel '" + label + "' runs on another group than its result '" +
                       target.label() + "' is on");
    }
    return state_of_field(target).table;
  } else {
    return std::make_shared<ReplicatedState>(group, label, 1, Index{sizeof(Value)});
  }
}

template <class Value, PlainKokkosView Plain>
void deliver_to_view(ReplicatedState& result, const Plain& view) {
  if constexpr (std::is_same_v<typename Plain::memory_space, Kokkos::HostSpace>) {
    result.download(view.data());
  } else {
    Value value{};
    result.download(&value);
    Kokkos::deep_copy(view, value);
  }
}

/// Waits for the result, unless it is a field's and stays on the devices.
template <class Value, class Target>
void deliver(ReplicatedState& result, [[maybe_unused]] Target& target) {
  using Plain = std::remove_const_t<Target>;
  if constexpr (KokkosReducer<Plain>) {
    deliver_to_view<Value>(result, target.view());
  } else if constexpr (PlainKokkosView<Plain>) {
    deliver_to_view<Value>(result, target);
  } else if constexpr (!IsField<Plain>) {
    static_assert(!std::is_const_v<Target>, "a reduction cannot leave its result in a const value");
    result.download(&target);
  }
}

template <class Target>
constexpr bool is_array_target() {
  if constexpr (IsField<Target>) {
    return Target::rank > 0;
  } else if constexpr (PlainKokkosView<Target>) {
    return rank_of<Target> > 0;
  } else {
    return std::is_array_v<Target> || std::is_pointer_v<Target>;
  }
}

template <class T>
inline constexpr bool is_replicated = false;
template <class T>
inline constexpr bool is_replicated<Replicated<T>> = true;

/// What the reductions in `kernels/` take.
template <class T>
concept OwnResult = IsReducer<std::remove_cvref_t<T>> || is_replicated<std::remove_cvref_t<T>>;

}  // namespace pk::detail
