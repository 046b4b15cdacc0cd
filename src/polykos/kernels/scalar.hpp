#pragma once

#include <cmath>
#include <concepts>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>

#include <polykos/array/detail/replicated_state.hpp>
#include <polykos/array/view.hpp>
#include <polykos/kernels/parallel_for.hpp>

namespace pk {
namespace detail {

template <class T>
struct Constant {
  T value;
  POLYKOS_FUNCTION T operator()() const { return value; }
};

template <class T, class Source>
struct Store {
  View<T, 0> to;
  Source source;
  POLYKOS_FUNCTION void operator()() const { to() = static_cast<T>(source()); }
};

}  // namespace detail

/// One value that stays on the devices, each of which has a copy. Only `value()` makes the host
/// wait. Kernels capture `read()`, and call it with no index.
template <class T>
class Scalar {
  static_assert(detail::is_valid_element<T>());

 public:
  /// Any trivially copyable type.
  using value_type = T;

  /// Queues the write of `initial`. The name, if it is given, appears in traces and errors.
  explicit Scalar(const Group& group, const T& initial = {}) : Scalar(group, "scalar", initial) {}
  // A template, or a literal name would rather become the value of a Scalar<bool>.
  template <std::convertible_to<std::string> Name>
  Scalar(const Group& group, const Name& name, const T& initial = {})
      : Scalar(std::make_shared<detail::ReplicatedState>(group, name, 1, Index{sizeof(T)})) {
    *this = initial;
  }

  Scalar(Scalar&&) noexcept = default;
  ~Scalar() = default;

  /// Assignment queues a write of the value, so views that were taken earlier see it.
  Scalar& operator=(const T& value) { return store(detail::Constant<T>{value}); }
  Scalar& operator=(const Scalar& other) { return this == &other ? *this : store(other.read()); }
  // NOLINTNEXTLINE(performance-noexcept-move-constructor): it launches a kernel.
  Scalar& operator=(Scalar&& other) {
    if (state_) return *this = other;
    state_ = std::move(other.state_);
    return *this;
  }

  /// The devices that hold it.
  const Group& group() const { return state().group(); }

  /// Waits for the value.
  T value() const {
    T result{};
    state().download(&result);
    return result;
  }

  /// For a kernel to capture.
  View<const T, 0> read() const { return view<const T>(detail::Mode::read); }
  /// For `single`, or the report of `weigh`, to set it.
  View<T, 0> write() const { return view<T>(detail::Mode::write); }
  /// The same, for a kernel that also reads it.
  View<T, 0> read_write() const { return view<T>(detail::Mode::read_write); }

 private:
  friend detail::Internals;
  explicit Scalar(std::shared_ptr<detail::ReplicatedState> shared) : state_(std::move(shared)) {}

  detail::ReplicatedState& state() const { return detail::require_state(state_); }

  template <class Element>
  View<Element, 0> view(detail::Mode mode) const {
    return detail::Internals::make<View<Element, 0>>(state().id(), mode, detail::Extents{1, 1, 1});
  }

  template <class Source>
  Scalar& store(const Source& source) {
    single("assign " + state().name(), group(), detail::Store<T, Source>{write(), source});
    return *this;
  }

  std::shared_ptr<detail::ReplicatedState> state_;
};

namespace detail {

/// A scalar that the caller is about to write.
template <class T>
Scalar<T> unset_scalar(const Group& group, const std::string& name) {
  return Internals::make<Scalar<T>>(
      std::make_shared<ReplicatedState>(group, name, 1, Index{sizeof(T)}));
}

}  // namespace detail
}  // namespace pk
