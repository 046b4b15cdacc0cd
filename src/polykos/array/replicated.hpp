#pragma once

#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <polykos/array/detail/replicated_state.hpp>
#include <polykos/array/range.hpp>
#include <polykos/array/scatter_view.hpp>
#include <polykos/array/view.hpp>

namespace pk {

/// A table with a whole copy on every device, which any iteration may read at any index. It is a
/// handle, like Array.
template <class T>
class Replicated : public detail::NotIndexable<T> {
  static_assert(detail::is_valid_element<T>());

 public:
  /// The type of an element.
  using value_type = T;

  Replicated() = default;

  /// Zero-filled.
  Replicated(const Group& group, const std::string& name, Index size)
      : state_(std::make_shared<detail::ReplicatedState>(group, name, size, Index{sizeof(T)})) {
    state_->zero();
  }

  Replicated(const Group& group, const std::string& name, std::span<const T> values)
      : state_(std::make_shared<detail::ReplicatedState>(group, name, std::ssize(values),
                                                         Index{sizeof(T)})) {
    state_->upload(values.data(), std::ssize(values));
  }

  /// The devices that hold it.
  const Group& group() const { return state().group(); }
  /// What messages, traces and files call it.
  const std::string& name() const { return state().name(); }
  /// The number of elements in one copy.
  Index size() const { return state().count(); }
  /// All its indices, for a kernel that fills every copy.
  ReplicatedRange range() const { return {group(), size()}; }

  /// A view for any kernel to capture.
  View<const T> read() const { return view<const T>(detail::Mode::read); }
  ///@{
  /// Only kernels that run in full on every device may write: `single`, and `parallel_for` over a
  /// ReplicatedRange. That keeps the copies equal.
  View<T> write() const { return view<T>(detail::Mode::write); }
  View<T> read_write() const { return view<T>(detail::Mode::read_write); }
  ///@}
  /// For `scatter_add`, at any index.
  ScatterView<T> add() const {
    return detail::Internals::make<ScatterView<T>>(state().id(), detail::Mode::add_anywhere,
                                                   detail::ArrayShape{{size()}});
  }

 private:
  friend detail::Internals;
  explicit Replicated(std::shared_ptr<detail::ReplicatedState> shared)
      : state_(std::move(shared)) {}

  detail::ReplicatedState& state() const { return detail::require_state(state_); }

  template <class Element>
  View<Element> view(detail::Mode mode) const {
    return detail::Internals::make<View<Element>>(state().id(), mode, detail::Extents{size()});
  }

  detail::Handle<detail::ReplicatedState> state_;
};

}  // namespace pk
